"""Behaviour models as data, their file format, and the published ones."""
