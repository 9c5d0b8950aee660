"""The paper's weekly feature vectors, rebuilt from an example's counts and moods."""

import numpy as np
import pandas as pd

from ipocast.core.model import Array, Frame
from ipocast.issuance.examples import COUNTS
from ipocast.issuance.mood import MOODS, mood_columns
from ipocast.issuance.weeks import friday, week_of

LAGS, AVERAGES = (1, 2, 4, 8, 12), (4, 8, 12)
PERSISTENCE = ("count", *(f"count_lag{k}" for k in LAGS), *(f"count_ma{w}" for w in AVERAGES))
SEASON = ("week_sin", "week_cos")


def panel_names(mood: bool) -> list[str]:
    return [*PERSISTENCE, *SEASON, *(MOODS if mood else ())]


def season_terms(weeks: Array) -> Array:
    """The sine and cosine [..., 2] of each ISO week number. Week 53 falls on week 1."""
    numbers = pd.DatetimeIndex(friday(weeks.ravel())).isocalendar()["week"].to_numpy(float)
    angles = 2 * np.pi * numbers.reshape(weeks.shape) / 52
    return np.stack([np.sin(angles), np.cos(angles)], axis=-1)


def panel(examples: Frame, lookback: int, mood: bool) -> Array:
    """[n, lookback, features], oldest week first, and blank where a week is unknown."""
    counts, ago = examples[COUNTS].to_numpy(), np.arange(lookback)[::-1]
    lags = [counts[:, ago + lag] for lag in (0, *LAGS)]
    means = [counts[:, ago[:, None] + np.arange(span)].mean(axis=-1) for span in AVERAGES]
    parts = [np.stack([*lags, *means], -1), season_terms(week_of(examples["as_of"])[:, None] - ago)]
    if mood:
        moods = examples.reindex(columns=[name for back in ago for name in mood_columns(back)])
        parts.append(moods.to_numpy(float).reshape(len(examples), lookback, -1))
    return np.concatenate(parts, axis=-1)
