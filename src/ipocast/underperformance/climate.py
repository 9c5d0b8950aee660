"""The market that a deal lists into. Each feature reads only what was public at `as_of`.

Windows count deals rather than days, so that a busy market and a quiet one both fill them.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
import pandas as pd

from ipocast.core.model import CONTEXT, FEATURE, Array, Frame
from ipocast.market.context import first_day_returns, macro
from ipocast.market.listings import outcome_known_at
from ipocast.market.market import Market
from ipocast.market.months import months_of
from ipocast.underperformance.features import REVISION, SIZE, deal_features, sizes, value_units
from ipocast.underperformance.labels import last_closes, squashed, stated_returns

MONTH = np.timedelta64(31, "D")
PEERS = 30
AGAINST_PEERS = " against recent deals"
MACRO = {"index_return_20d": "the index's last 20 days", "vix": "vix"}


@dataclass(frozen=True)
class Record:
    """Values, in the order in which they became public."""

    known_at: Array
    values: Array

    @classmethod
    def of(cls, known_at: pd.Series, values: pd.Series) -> Self:
        known = known_at[values.notna()].sort_values(kind="stable")
        return cls(known.to_numpy(), values[known.index].to_numpy(float))

    def latest(self, days: Array, count: int) -> Array:
        """The last `count` values [days, count] known on each day, blank where there were fewer."""
        places = self.known_at.searchsorted(days, "right")[:, None] - np.arange(count)
        values: Array = np.append(np.nan, self.values)[places.clip(0)]
        return values

    def mean(self, days: Array, count: int, prior: Array | float = 0.0) -> Array:
        return _shrunk_mean(self.latest(days, count), prior)

    def in_last_month(self, days: Array) -> Array:
        first, last = (self.known_at.searchsorted(day, "right") for day in (days - MONTH, days))
        return last - first


@dataclass(frozen=True)
class History:
    """A market's first-day and first-month returns, overall and by size, and its deals' terms."""

    first_days: Record
    months: Record
    by_size: dict[float, tuple[Record, Record]]
    terms: dict[str, Record]
    value_units: Record


# Kept, as a server is asked about the same market again and again.
@lru_cache(maxsize=1)
def history(market: Market) -> History:
    months = months_of(market)
    listings = months.listings
    listed, inside = listings["listing_date"], listings["screened_out"] == ""
    first_day = first_day_returns(months).where(inside)
    # Not the labels: whether a listing has one can depend on bars from after its month.
    by_bars = pd.Series(last_closes(months) - 1).where(first_day.notna())
    month = by_bars.fillna(stated_returns(months).where(inside))
    settled = listings["window_end"].where(
        by_bars.notna(), outcome_known_at(listings, market.config)
    )
    terms = deal_features(listings[inside], market.config)

    def records(rows: pd.Index) -> tuple[Record, Record]:
        return (
            Record.of(listed[rows], squashed(first_day[rows])),
            Record.of(settled[rows], squashed(month[rows])),
        )

    compared = terms[[SIZE, REVISION, *(FEATURE + name for name in market.config.features)]]
    bands = terms.groupby(_size_band(terms)).groups
    return History(
        *records(terms.index),
        by_size={band: records(rows) for band, rows in bands.items() if band == band},
        terms={
            name: Record.of(listed[inside], values)
            for name, values in compared.select_dtypes("number").items()
        },
        value_units=Record.of(listed[inside], value_units(terms)),
    )


def value_unit(market: Market, days: Array) -> Array:
    """Stated offer values over price times shares, among the latest deals on each day."""
    latest = history(market).value_units.latest(days, 9)
    unit: Array = np.median(np.nan_to_num(latest, nan=1), axis=1)
    return unit


def climate(market: Market, terms: Frame, as_of: pd.Series) -> Frame:
    """Context features for deals with these terms, and whether the market's news was fresh."""
    past, days = history(market), as_of.to_numpy()
    terms = terms.assign(**{SIZE: sizes(terms, value_unit(market, days))})
    bands = _size_band(terms)
    usual = past.first_days.mean(days, 40), past.months.mean(days, 40)
    first_day, month = (values.copy() for values in usual)
    for band, (first_days, months) in past.by_size.items():
        rows = bands == band
        first_day[rows] = first_days.mean(days[rows], 10, usual[0][rows])
        month[rows] = months.mean(days[rows], 20, usual[1][rows])
    found = {
        "first days of the last 3 deals": past.first_days.mean(days, 3),
        "first days of the last 10 deals": past.first_days.mean(days, 10),
        "first days of deals of its size": first_day,
        "first months of deals of its size": month,
        "deals in the last month": past.first_days.in_last_month(days).astype(float),
    }
    for name, record in past.terms.items():
        # A subscription of 100 times is weak in a boom, and strong in a slump.
        own = pd.to_numeric(terms[name], errors="coerce").to_numpy(float)
        standing = _shrunk_mean(np.sign(own[:, None] - record.latest(days, PEERS)), 0.0)
        found[name.removeprefix(FEATURE) + AGAINST_PEERS] = np.where(own == own, standing, np.nan)
    series = macro(market, as_of)
    levels = {label: series[name].to_numpy() for name, label in MACRO.items() if name in series}
    news = past.first_days.in_last_month(days) + past.months.in_last_month(days) > 0
    fresh = np.all([news, *map(np.isfinite, levels.values())], axis=0)
    named = {CONTEXT + name: values for name, values in (found | levels).items()}
    return pd.DataFrame(named | {"has_context": fresh}, terms.index)


def _size_band(terms: Frame) -> Array:
    """Half a power of ten to a band, which needs no currency and no fitting."""
    size = terms[SIZE].to_numpy()
    bands: Array = np.floor(2 * np.log10(np.where(size > 0, size, np.nan)))
    return bands


def _shrunk_mean(values: Array, prior: Array | float) -> Array:
    """Each row's mean, as if it also held three values at `prior`."""
    mean: Array = (np.nansum(values, axis=1) + 3 * prior) / (np.isfinite(values).sum(axis=1) + 3)
    return mean
