"""Splits, metrics, intervals and paired tests."""
