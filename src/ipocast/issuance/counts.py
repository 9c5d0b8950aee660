"""The negative binomial, whose variance is `mean + dispersion * mean ** 2`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from ipocast.core.model import Array, Frame
from ipocast.evaluation.calibration import recency
from ipocast.evaluation.metrics import LEVELS, quantile_columns
from ipocast.issuance.weeks import HORIZONS

MEAN, DISPERSION = "expected_count", "dispersion"
QUANTILES = quantile_columns("count")
# A forecast of exactly zero would make any deal infinitely surprising.
FLOOR = 0.05
DISPERSIONS = np.geomspace(0.005, 5, 40)
USUAL_DISPERSION = 0.1
# Years for an error to lose half its say in how wide the forecasts are.
MEMORY_YEARS = 3


def deviance(actual: Array, mean: Array) -> Array:
    """Each Poisson deviance, with the saturated term that keeps it from being negative."""
    losses: Array = 2 * special.kl_div(actual, np.maximum(mean, FLOOR))
    return losses


def log_chance(actual: Array, mean: Array, dispersion: Array) -> Array:
    size, chance = _shape(mean, dispersion)
    ways = -np.log(actual + size) - special.betaln(size, actual + 1)
    logs: Array = ways + size * np.log(chance) + actual * np.log1p(-chance)
    return logs


def at_most(count: Array, mean: Array, dispersion: Array) -> Array:
    """The chance of `count` or fewer."""
    size, chance = _shape(mean, dispersion)
    return np.where(count < 0, 0, special.betainc(size, np.maximum(count, 0) + 1, chance))


def _shape(mean: Array, dispersion: Array) -> tuple[Array, Array]:
    return 1 / dispersion, 1 / (1 + dispersion * np.maximum(mean, FLOOR))


def forecast(beliefs: Frame) -> Frame:
    size, chance = _shape(beliefs[[MEAN]].to_numpy(), beliefs[[DISPERSION]].to_numpy())
    counts = np.ceil(special.nbdtrik(LEVELS, size, chance)).astype(int)
    return pd.DataFrame(
        {MEAN: beliefs[MEAN], **dict(zip(QUANTILES, counts.T, strict=True))}, beliefs.index
    )


def fit_dispersions(mean: Array, examples: Frame) -> list[float]:
    """For each horizon, the dispersion that best explains the errors, recent ones most."""
    weights = recency(examples["as_of"].to_numpy(), 365 * MEMORY_YEARS)
    logs = log_chance(examples[["actual_count"]].to_numpy(), mean[:, None], DISPERSIONS)
    by_horizon = (examples[["horizon"]].to_numpy() == HORIZONS).T * weights
    # A weak prior, so that a few lucky weeks cannot make the forecasts look certain.
    prior = -0.5 * np.log(DISPERSIONS / USUAL_DISPERSION) ** 2
    return [float(d) for d in DISPERSIONS[(by_horizon @ logs + prior).argmax(axis=1)]]


def believe(mean: Array, learnt: Mapping[str, Any], examples: Frame) -> Frame:
    """Beliefs from means, with the dispersions that a fit or a calibration has learnt."""
    spread = np.array(learnt["dispersions"])[examples["horizon"].to_numpy() - 1]
    return pd.DataFrame({MEAN: mean, DISPERSION: spread}, examples.index)
