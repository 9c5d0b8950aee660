"""Intervals and paired tests that respect how examples move together."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import stats

from ipocast.core.metric import Metric, Terms
from ipocast.core.model import Array

FEW_LISTINGS = 50
# With fewer months than this, no sign flip of whole months could reach the 5% level.
FEW_MONTHS = 6
EXACT_UP_TO = 20
FLIPS = 20_000


@dataclass(frozen=True)
class Sample:
    """Scored examples in time order, and how to resample them."""

    dates: pd.Series
    unit: str
    resamples: int
    seed: int
    # The number of each row's listing, where a listing has several rows.
    listings: Array | None = None

    @cached_property
    def clusters(self) -> Array:
        """The deals of a month share a cluster, unless there are too few to afford it."""
        months: Array = pd.factorize(self.dates.dt.to_period("M"))[0]
        listings = np.arange(len(months)) if self.listings is None else self.listings
        if listings.max() + 1 < FEW_LISTINGS or months.max() + 1 < FEW_MONTHS:
            return listings
        return months

    @cached_property
    def draws(self) -> list[Array]:
        """Row numbers for each resample: whole clusters, or circular blocks of weeks."""
        random, size = np.random.default_rng(self.seed), len(self.dates)
        if self.unit == "weeks":
            length = _block_length(size)
            starts = random.integers(size, size=(self.resamples, -(-size // length), 1))
            return list(((starts + np.arange(length)) % size).reshape(self.resamples, -1)[:, :size])
        rows = [np.flatnonzero(self.clusters == c) for c in range(self.clusters.max() + 1)]
        picks = random.integers(len(rows), size=(self.resamples, len(rows)))
        return [np.concatenate([rows[cluster] for cluster in pick]) for pick in picks]

    def bootstrap(self, metric: Metric, terms: Terms) -> Array:
        """The metric on each resample. Every model gets the same ones, so they can be paired."""
        return np.array([metric.value(_Rows(terms, rows)) for rows in self.draws], dtype=float)

    def compare(
        self, metric: Metric, first: Terms, second: Terms, resampled_gaps: Array
    ) -> tuple[str, float]:
        """The name and two-sided p-value of a paired test that two models score alike."""
        if metric.loss is None:
            return "paired bootstrap", bootstrap_p(resampled_gaps)
        gaps = metric.loss(first) - metric.loss(second)
        if self.unit == "weeks":
            return "Diebold-Mariano", diebold_mariano(gaps)
        return "sign flip", sign_flip(np.bincount(self.clusters, gaps), self.seed)


class _Rows(dict[str, Array]):
    """Some rows of the terms, gathered only for the terms that a metric reads."""

    def __init__(self, terms: Terms, rows: Array) -> None:
        self.terms, self.rows = terms, rows

    def __missing__(self, name: str) -> Array:
        gathered: Array = self.terms[name][self.rows]
        return self.setdefault(name, gathered)


def _block_length(size: int) -> int:
    return int(np.ceil(size ** (1 / 3)))


def interval(values: Array) -> tuple[float, float]:
    """The central 95% of the resamples on which the metric is defined."""
    defined = values[np.isfinite(values)]
    low, high = np.quantile(defined, [0.025, 0.975]) if len(defined) else (np.nan, np.nan)
    return float(low), float(high)


def bootstrap_p(gaps: Array) -> float:
    gaps = gaps[np.isfinite(gaps)]
    if not len(gaps):
        return float("nan")
    return min(1.0, 2 * (min(int((gaps <= 0).sum()), int((gaps >= 0).sum())) + 1) / (len(gaps) + 1))


def sign_flip(gaps: Array, seed: int = 0) -> float:
    """How often random signs give a total as far from zero; every pattern, for up to 20 gaps."""
    if not np.isfinite(gaps).all():
        return float("nan")
    observed = abs(gaps.sum()) - 1e-9 * abs(gaps).sum()
    if len(gaps) <= EXACT_UP_TO:
        totals = np.zeros(1)
        for gap in gaps:
            totals = np.concatenate([totals + gap, totals - gap])
        return float((abs(totals) >= observed).mean())
    signs = np.random.default_rng(seed).choice([-1.0, 1.0], size=(FLIPS, len(gaps)))
    return float(((abs(signs @ gaps) >= observed).sum() + 1) / (FLIPS + 1))


def diebold_mariano(gaps: Array) -> float:
    """The p-value of a mean loss gap of zero, with a Newey-West variance and Student's t."""
    size, centred = len(gaps), gaps - gaps.mean()
    length = _block_length(size)
    variance = centred @ centred + 2 * sum(
        (1 - lag / length) * (centred[lag:] @ centred[:-lag]) for lag in range(1, length)
    )
    if not variance > 0:
        return float("nan") if gaps.any() else 1.0
    statistic = gaps.sum() / np.sqrt(variance * size / (size - 1))
    return float(2 * stats.t.sf(abs(statistic), size - 1))
