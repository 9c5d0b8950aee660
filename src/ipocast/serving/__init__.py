"""Forecasting with a registered model."""
