"""Random shapes that the simulated tables share."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


def heavy(rng: np.random.Generator, size: int | tuple[int, ...]) -> Floats:
    """Fat-tailed noise of unit variance, cut off where no price has gone."""
    return np.asarray(rng.standard_t(4, size) / np.sqrt(2)).clip(-7, 7)


def spells(rng: np.random.Generator, size: int, persistence: float) -> Floats:
    """A standard normal AR(1) series."""
    series = rng.standard_normal(size)
    series[1:] *= np.sqrt(1 - persistence**2)
    for step in range(1, size):
        series[step] += persistence * series[step - 1]
    return series
