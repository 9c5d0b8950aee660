"""Corrections learnt from out-of-sample forecasts."""

import numpy as np

from ipocast.core.model import Array
from ipocast.evaluation.metrics import LEVELS

EDGE = 1e-4
LEAST_HISTORY = 20
# The deviance that two free parameters gain by luck alone, one time in twenty.
CHANCE_DEVIANCE = 6.0


def logit(probability: Array) -> Array:
    clipped = np.clip(probability, EDGE, 1 - EDGE)
    odds: Array = np.log(clipped / (1 - clipped))
    return odds


def logistic(odds: Array) -> Array:
    probability: Array = 0.5 * (1 + np.tanh(odds / 2))
    return probability


def recency(dates: Array, half_life_days: float) -> Array:
    """Weights that halve with each half-life before the newest date."""
    ages = (dates.max() - dates) / np.timedelta64(1, "D") if len(dates) else np.zeros(0)
    weights: Array = 0.5 ** (ages / half_life_days)
    return weights


def fit_platt(probability: Array, outcome: Array, weights: Array, prior: float = 4) -> list[float]:
    """The intercept and slope that recalibrate log-odds, pulled toward no change by `prior`.

    The pull keeps a short or one-class history from producing certainty.
    """
    design = np.column_stack([np.ones(len(outcome)), logit(probability)])
    unchanged = np.array([0.0, 1.0])
    line = unchanged
    for _ in range(50):
        fitted = logistic(design @ line)
        slope = design.T @ (weights * (fitted - outcome)) + prior * (line - unchanged)
        curve = (design.T * (weights * fitted * (1 - fitted))) @ design + prior * np.eye(2)
        step = np.linalg.solve(curve, slope)
        # A full Newton step can overshoot from an overconfident start.
        line = line - step / max(1.0, 2 * abs(step).max())
        if abs(step).max() < 1e-9:
            break
    return [float(line[0]), float(line[1])]


def fit_shrunk_platt(probability: Array, outcome: Array, weights: Array) -> list[float]:
    """Platt's line, applied only as far as the evidence for it exceeds chance (James-Stein).

    A real distortion is undone almost wholly. Chances that were sound are left alone, where a
    fitted line would chase the last year's luck.
    """
    intercept, slope = line = fit_platt(probability, outcome, weights)
    before, after = (
        weights @ log_loss(outcome, p) for p in (probability, apply_platt(probability, line))
    )
    share = 1 - CHANCE_DEVIANCE / max(float(2 * (before - after)), CHANCE_DEVIANCE)
    return [share * intercept, 1 + share * (slope - 1)]


def log_loss(outcome: Array, probability: Array) -> Array:
    losses: Array = -np.log(np.where(outcome, probability, 1 - probability).clip(EDGE))
    return losses


def apply_platt(probability: Array, line: list[float]) -> Array:
    return logistic(line[0] + line[1] * logit(probability))


def fit_conformal(quantiles: Array, outcome: Array, scale: Array, weights: Array) -> list[float]:
    """How far to move each quantile [n, 5], in units of `scale`, for its interval to hold.

    This is conformalised quantile regression (Romano and others, 2019): both ends of an interval
    move out or in alike, and the median stays. Too short a history moves nothing.
    """
    size = weights.sum() ** 2 / (weights**2).sum() if len(weights) else 0
    shifts = [0.0] * len(LEVELS)
    for low in range(len(LEVELS) // 2 if size >= LEAST_HISTORY else 0):
        high = -1 - low
        outside = np.maximum(quantiles[:, low] - outcome, outcome - quantiles[:, high]) / scale
        level = (LEVELS[high] - LEVELS[low]) * (1 + 1 / size)
        shifts[high] = float(np.quantile(outside, level, weights=weights, method="inverted_cdf"))
        shifts[low] = -shifts[high]
    return shifts


def apply_conformal(quantiles: Array, scale: Array, shifts: list[float]) -> Array:
    return np.sort(quantiles + scale[:, None] * np.array(shifts), axis=1)
