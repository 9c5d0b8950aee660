"""Bands of deal size. A live forecast names its band, so this imports nothing heavy."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

UNKNOWN = "unknown"


def size_cuts(sizes: pd.Series) -> list[float]:
    """The thirds of past sizes, to two figures; none if there are too few sizes."""
    thirds = sizes.quantile([1 / 3, 2 / 3]) if sizes.nunique() >= 3 else []
    return sorted({float(f"{third:.2g}") for third in thirds})


def size_bands(sizes: pd.Series, cuts: Sequence[float]) -> pd.Series:
    edges = [f"{cut / 1e6:,g} million" if cut >= 1e6 else f"{cut:,g}" for cut in cuts]
    between = (f"{low} to {high}" for low, high in pairwise(edges))
    names = [f"under {edges[0]}", *between, f"{edges[-1]} or more"] if cuts else []
    codes = np.where(sizes.isna(), len(names), np.searchsorted(cuts, sizes, "right"))
    return pd.Series(pd.Categorical.from_codes(codes, pd.Index([*names, UNKNOWN])), sizes.index)
