"""Exporting occupants as FMUs, attaching one to a model, and hosting others."""
