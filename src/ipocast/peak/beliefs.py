"""What a peak model believes, and the forecasts that follow from it.

The days so far are known, so a belief speaks only of those to come: the chance of a new high, its
size and day if it comes, the path type, and quantiles of the upside and the drawdown. Sizes are
logarithms. No forecast built from these can contradict what was seen.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ipocast.core.model import Array, Frame
from ipocast.evaluation.calibration import (
    apply_conformal,
    apply_platt,
    fit_conformal,
    fit_platt,
    recency,
)
from ipocast.evaluation.metrics import quantile_columns, smape
from ipocast.market.months import MAX_DAYS
from ipocast.peak.labels import TYPES, possible_types

# Equally likely sizes of a new high, over week one's.
EXCESS_LEVELS = (np.arange(16) + 0.5) / 16
EXCESS = [f"excess_{number}" for number in range(len(EXCESS_LEVELS))]
TYPE = [f"type_{kind}" for kind in TYPES]
MOVES = {move: quantile_columns(move) for move in ("upside", "drawdown")}
ALL_DAYS = np.arange(1, MAX_DAYS + 1)
DAY = [f"day_{day}" for day in ALL_DAYS]
# Recalibration follows the last year or two, and is held toward no change by PRIOR.
HALF_LIFE_DAYS = 365
PRIOR = 50


def believe(
    examples: Frame,
    new_high: Array,
    excess: Array,
    days: Array,
    types: Array,
    upside: Array,
    drawdown: Array,
) -> Frame:
    """Beliefs from their parts. What the bars or the calendar rule out gets no probability."""
    today, last = (examples[name].to_numpy()[:, None] for name in ("day", "window_days"))
    days = (days + 1e-9) * (today < ALL_DAYS) * (last >= ALL_DAYS)
    types = (types + 1e-9) * possible_types(examples["high"].to_numpy(), examples["low"].to_numpy())
    shares = [part / part.sum(axis=1, keepdims=True) for part in (days, types)]
    return pd.DataFrame(
        np.column_stack([new_high, np.maximum(excess, 0), *shares, upside, drawdown]),
        examples.index,
        ["p_new_high", *EXCESS, *DAY, *TYPE, *MOVES["upside"], *MOVES["drawdown"]],
    )


def calibrate(beliefs: Frame, examples: Frame) -> dict[str, Any]:
    weights = recency(examples["as_of"].to_numpy(), HALF_LIFE_DAYS)
    new_high = examples["actual_new_high"].to_numpy()
    return {"p_new_high": fit_platt(beliefs["p_new_high"].to_numpy(), new_high, weights, PRIOR)} | {
        move: fit_conformal(
            beliefs[names].to_numpy(),
            np.log1p(examples[f"actual_{move}"].to_numpy()),
            examples["volatility"].to_numpy(),
            weights,
        )
        for move, names in MOVES.items()
    }


def adjust(beliefs: Frame, examples: Frame, calibration: Mapping[str, Any]) -> Frame:
    if not calibration:
        return beliefs
    changed = {
        "p_new_high": apply_platt(beliefs["p_new_high"].to_numpy(), calibration["p_new_high"])
    }
    for move, names in MOVES.items():
        scale = examples["volatility"].to_numpy()
        shifted = apply_conformal(beliefs[names].to_numpy(), scale, calibration[move])
        changed |= dict(zip(names, shifted.T, strict=True))
    return beliefs.assign(**changed)


def day_chances(beliefs: Frame, examples: Frame) -> Array:
    """The chance [n, 23] that each day is the peak's."""
    if "peak_day" in beliefs:
        near: Array = np.maximum(1 - abs(beliefs["peak_day"].to_numpy()[:, None] - ALL_DAYS), 0)
        return near
    new_high = beliefs["p_new_high"].to_numpy()[:, None]
    seen = examples["high_day"].to_numpy()[:, None] == ALL_DAYS
    chances: Array = (1 - new_high) * seen + new_high * beliefs[DAY].to_numpy()
    return chances


def best_day(chances: Array) -> Array:
    """The possible day with the least expected sMAPE. The expected day is a poor choice."""
    expected = chances @ smape(ALL_DAYS[:, None], ALL_DAYS)
    days: Array = ALL_DAYS[np.where(chances > 0, expected, np.inf).argmin(axis=-1)]
    return days


def best_peak(high: Array, new_high: Array, excess: Array) -> Array:
    """The peak with the least expected sMAPE. That loss is least at one of the outcomes."""
    outcomes = high[:, None] * np.exp(np.pad(excess, [(0, 0), (1, 0)])) - 1
    chances = np.column_stack([1 - new_high, *[new_high / excess.shape[1]] * excess.shape[1]])
    expected = (chances[:, None] @ smape(outcomes[:, :, None], outcomes[:, None]))[:, 0]
    peaks: Array = outcomes[np.arange(len(high)), expected.argmin(axis=1)]
    return peaks


def forecast(beliefs: Frame, examples: Frame) -> Frame:
    """The public columns. A baseline states its point forecasts outright."""
    new_high, types = beliefs["p_new_high"].to_numpy(), beliefs[TYPE].to_numpy()
    if "peak_pct" in beliefs:
        peak, day = beliefs["peak_pct"].to_numpy(), beliefs["peak_day"].to_numpy()
    else:
        peak = best_peak(examples["high"].to_numpy(), new_high, beliefs[EXCESS].to_numpy())
        day = best_day(day_chances(beliefs, examples))
        # Type 4 means a peak at or below the offer price, so the two forecasts must agree.
        types = np.where((peak.round(6) <= 0)[:, None] == (TYPES == 4), types, -1)
    points = {
        "peak_pct": peak,
        "peak_price": (1 + peak) * examples["offer_price"].to_numpy(),
        "peak_day": day.astype(int),
        "path_type": TYPES[types.argmax(axis=1)],
        "p_new_high": new_high,
    }
    names = [*MOVES["upside"], *MOVES["drawdown"]]
    moves = dict(zip(names, np.expm1(beliefs[names].to_numpy()).T, strict=True))
    return pd.DataFrame(points | moves, beliefs.index)
