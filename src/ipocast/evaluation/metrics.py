"""Losses, and the shapes of metric that the tasks build from them."""

from typing import Literal

import numpy as np

from ipocast.core.metric import Metric, Terms
from ipocast.core.model import Array

LEVELS = np.array([0.1, 0.25, 0.5, 0.75, 0.9])


def quantile_columns(name: str) -> list[str]:
    return [f"{name}_q{round(level * 100)}" for level in LEVELS]


def smape(actual: Array, forecast: Array) -> Array:
    """Each 2|y - f| / (|y| + |f|). It jumps at zero, so both are rounded first; 0/0 is 0."""
    actual, forecast = np.round(actual, 6), np.round(forecast, 6)
    errors: Array = 2 * abs(actual - forecast) / np.maximum(abs(actual) + abs(forecast), 1e-12)
    return errors


def pinball(actual: Array, quantiles: Array) -> Array:
    """Each row's mean pinball loss, for outcomes [n] and quantiles [n, 5] at `LEVELS`."""
    miss = actual[:, None] - quantiles
    losses: Array = np.maximum(LEVELS * miss, (LEVELS - 1) * miss).mean(axis=1)
    return losses


def ratio(top: float, bottom: float) -> float:
    return float(top / bottom) if bottom else float("nan")


def mean(
    name: str,
    label: str,
    term: str,
    better: Literal["higher", "lower"] | None = "lower",
    *,
    headline: bool = False,
) -> Metric:
    """The mean of one term."""
    loss = (lambda terms: terms[term]) if better == "lower" else None
    return Metric(name, label, lambda terms: float(terms[term].mean()), better, headline, loss)


def skill(name: str, label: str, *pairs: tuple[str, str], headline: bool = False) -> Metric:
    """One less a loss over its reference's loss; with several pairs of terms, their mean."""

    def loss(terms: Terms) -> Array:
        # A reference that makes no error leaves its skill undefined, and the others still stand.
        shares = [terms[own] / scale for own, ref in pairs if (scale := terms[ref].mean())]
        losses: Array = np.mean(shares or [terms[pairs[0][0]] * np.nan], axis=0)
        return losses

    return Metric(
        name, label, lambda terms: 1 - float(loss(terms).mean()), "higher", headline, loss
    )
