"""The weekly mood of a daily song chart. A week's values use that week and the one before."""

import numpy as np
import pandas as pd

from ipocast.core.model import CONTEXT, Array, Frame
from ipocast.issuance.weeks import friday, week_of
from ipocast.market.schemas import AUDIO, LYRICS

FLOOR, EPSILON = 0.1, 1e-9
STANDARDISED = ("valence", *LYRICS)
SHOCKED = ("valence", "lyric_valence")
MEASURES = (*AUDIO, *LYRICS, *(f"{name}_z" for name in STANDARDISED), "dissonance")
MOODS = (
    *(f"{name}_{part}" for name in MEASURES for part in ("mean", "spread")),
    *(f"{name}_shock" for name in SHOCKED),
    "novelty",
)
PREFIX = f"{CONTEXT}mood_"
# The weeks of mood that an example carries: the paper's longest look-back.
MOOD_WEEKS = 10
# Weeks worked on at once, so that memory does not grow with the chart's length.
BLOCK_WEEKS = 26


def mood_columns(weeks_ago: int) -> list[str]:
    return [f"{PREFIX}{name}_{weeks_ago}" for name in MOODS]


def charted(examples: Frame) -> Array:
    """Whether the chart covers each example's own week."""
    found: Array = examples.reindex(columns=mood_columns(0)).notna().to_numpy().any(axis=1)
    return found


def weekly_mood(chart: Frame, tracks: Frame, weeks: Array) -> Frame:
    """`MOODS` for these consecutive weeks, blank where the chart or the features are lacking."""
    described = tracks.set_index("track_id").reindex(columns=[*AUDIO, *LYRICS])
    blocks = np.split(weeks, range(BLOCK_WEEKS, len(weeks), BLOCK_WEEKS))
    return pd.concat(_block(chart, described, block) for block in blocks)


def _block(chart: Frame, described: Frame, weeks: Array) -> Frame:
    # The week before is read too, for novelty. The chart is in order of date.
    start, stop = chart["date"].searchsorted(friday([weeks[0] - 2, weeks[-1]]), "right")
    if start == stop:
        return pd.DataFrame(np.nan, weeks, MOODS)
    chart, size = chart.iloc[start:stop], len(weeks) + 1
    day = (chart["date"].to_numpy() - friday(weeks[0] - 2)) // np.timedelta64(1, "D") - 1
    week = week_of(chart["date"]) - weeks[0] + 1
    track, names = pd.factorize(chart["track_id"])
    weight = _popularity(chart.reindex(columns=["streams"])["streams"], day)

    values = {
        name: column.to_numpy(float)[track] for name, column in described.reindex(names).items()
    }
    for name in STANDARDISED:
        mean, spread = _moments(values[name], np.ones(len(day)), day, 7 * size)
        values[f"{name}_z"] = (values[name] - mean[day]) / (spread[day] + EPSILON)
    values["dissonance"] = abs(values["lyric_valence_z"] - values["valence_z"])
    found = {}
    for name in MEASURES:
        found[f"{name}_mean"], found[f"{name}_spread"] = _moments(values[name], weight, week, size)
    for name in SHOCKED:
        fridays = _moments(values[f"{name}_z"], weight, day, 7 * size)[0][6::7]
        found[f"{name}_shock"] = fridays - found[f"{name}_z_mean"]
    found["novelty"] = _novelty(track, week, size)
    return pd.DataFrame(found).iloc[1:].set_axis(weeks)


def _popularity(streams: pd.Series, day: Array) -> Array:
    """Streams scaled within their day, so that no later hit changes an earlier weight."""
    low, high = (streams.groupby(day).transform(end) for end in ("min", "max"))
    weights: Array = (FLOOR + (streams - low) / (high - low + EPSILON)).fillna(1).to_numpy(float)
    return weights


def _moments(values: Array, weights: Array, group: Array, size: int) -> tuple[Array, Array]:
    """Each group's weighted mean and standard deviation, over the values that are known."""
    known = ~np.isnan(values)
    values, weights, group = values[known], weights[known], group[known]
    total = np.bincount(group, weights, size)
    total = np.where(total > 0, total, np.nan)
    mean = np.bincount(group, weights * values, size) / total
    return mean, np.sqrt(np.bincount(group, weights * (values - mean[group]) ** 2, size) / total)


def _novelty(track: Array, week: Array, size: int) -> Array:
    """The share of a week's tracks that the week before lacked; blank after a week's gap."""
    # The spare slot keeps one track's last week apart from the next track's first.
    pairs = pd.Series(pd.unique(track * (size + 1) + week))
    places = pairs.to_numpy() % (size + 1)
    shares, _ = _moments(
        (~(pairs - 1).isin(pairs)).to_numpy(float), np.ones(len(pairs)), places, size
    )
    return np.where(np.isnan(np.append(np.nan, shares[:-1])), np.nan, shares)
