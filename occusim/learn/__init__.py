"""Fitting models to field data."""
