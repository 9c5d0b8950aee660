"""Standardising features that have blanks and wild values."""

import warnings

import numpy as np

from ipocast.core.model import Array

TAIL = 0.01


def fit_scaler(values: Array) -> Array:
    """Each column's clipping bounds, mean and spread, as [4, columns]. Fit on training rows."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # an empty column
        low, high = np.nanquantile(values, [TAIL, 1 - TAIL], axis=0)
        clipped = np.clip(values, low, high)
        spread = np.nanstd(clipped, axis=0)
        return np.stack(
            [low, high, np.nanmean(clipped, axis=0), np.where(spread > 1e-9, spread, 1)]
        )


def scaled(values: Array, scaler: Array) -> Array:
    """Clipped and standardised. A blank, or a column that was empty in training, becomes 0."""
    low, high, mean, spread = scaler
    standard: Array = np.nan_to_num((np.clip(values, low, high) - mean) / spread)
    return standard
