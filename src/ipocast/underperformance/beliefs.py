"""From a model's chance to a calibrated chance and a flag.

A raw belief is `p_below_offer`. An adjusted one adds a margin for each risk level: how far the
chance lies above that level's threshold.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ipocast.core.model import Array, Frame
from ipocast.evaluation.calibration import apply_platt, fit_shrunk_platt, recency
from ipocast.underperformance.ippf import RISKS, thresholds
from ipocast.underperformance.labels import BELOW

CHANCE = "p_below_offer"
MARGINS = [f"margin_{risk:.1f}" for risk in RISKS]
# A rule that flags every deal, whatever its chance, has this raw column too.
ALWAYS = "always"
HALF_LIFE_DAYS = 3 * 365
HARDLY_ANY, NEARLY_ALL = 0.05, 0.85
# Before any forecast has been made, thresholds suppose that every chance is as common.
EVEN = np.linspace(0.005, 0.995, 100)


def believe(chance: Array | float, examples: Frame) -> Frame:
    return pd.DataFrame({CHANCE: chance}, examples.index)


def calibrate(beliefs: Frame, examples: Frame, correct: bool) -> dict[str, Any]:
    chances, line = beliefs[CHANCE].to_numpy(), None
    weights = recency(examples["as_of"].to_numpy(), HALF_LIFE_DAYS)
    if not len(beliefs):
        chances, weights = EVEN, np.ones(len(EVEN))
    elif correct:
        line = fit_shrunk_platt(chances, examples[BELOW].to_numpy(), weights)
        chances = apply_platt(chances, line)
    cuts = thresholds(chances, weights) * (ALWAYS not in beliefs)
    rates = np.average(chances[:, None] >= cuts, axis=0, weights=weights)
    return {"line": line, "thresholds": cuts.tolist(), "flag_rates": rates.tolist()}


def adjust(beliefs: Frame, calibration: Mapping[str, Any]) -> Frame:
    chances = beliefs[CHANCE].to_numpy()
    if calibration["line"]:
        chances = apply_platt(chances, calibration["line"])
    values = chances[:, None] - [0, *calibration["thresholds"]]
    return pd.DataFrame(values, beliefs.index, [CHANCE, *MARGINS])


def level_shares(risk: float) -> Array:
    """The weight of each level in a risk, which may lie between two of them."""
    shares: Array = np.maximum(1 - abs(RISKS - risk) * (len(RISKS) - 1), 0).round(9)
    return shares


def flags(beliefs: Frame) -> Array:
    """Whether to avoid each deal [n, 11] at each level."""
    avoid: Array = beliefs[MARGINS].to_numpy() >= 0
    return avoid


def forecast(beliefs: Frame, risk: float) -> Frame:
    avoid = beliefs[MARGINS].to_numpy() @ level_shares(risk) >= 0
    return pd.DataFrame({CHANCE: beliefs[CHANCE], "avoid": avoid})


def advice(
    model: str, deputies: Mapping[str, str], calibrations: Mapping[str, Any], risk: float
) -> str:
    """Which other model decides `avoid` at this risk, and whether the flag says little."""
    shares = level_shares(risk)
    deciders = {level: deputies.get(MARGINS[level], model) for level in np.flatnonzero(shares)}
    rate = sum(shares[at] * calibrations[name]["flag_rates"][at] for at, name in deciders.items())
    names, notes = list(dict.fromkeys(deciders.values())), []
    if names != [model]:
        notes.append(f"avoid is decided by {' and '.join(names)}")
    if not HARDLY_ANY < rate < NEARLY_ALL:
        extent = "nearly every deal" if rate > 0.5 else "hardly any deal"
        notes.append(f"risk {risk:g} flags {extent} ({rate:.0%} of past deals)")
    return "; ".join(notes)
