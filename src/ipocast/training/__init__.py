"""Fitting and choosing models, for any task."""
