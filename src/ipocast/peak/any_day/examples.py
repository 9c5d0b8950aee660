"""An example for each listing and each day of its month but the last."""

from dataclasses import fields, replace

import numpy as np
import pandas as pd

from ipocast.core.model import Array, Frame
from ipocast.market.market import Market
from ipocast.market.months import MAX_DAYS, WEEK, Months, months_of
from ipocast.peak.any_day.features import so_far
from ipocast.peak.examples import about, bars_so_far, known
from ipocast.peak.labels import labels


def every_day(market: Market) -> Frame:
    months = months_of(market)
    days = [
        _on(months, market, day, ~np.isnat(months.dates[:, day - 1])) for day in range(1, MAX_DAYS)
    ]
    return pd.concat(days, ignore_index=True)


def latest_day(market: Market) -> Frame:
    """Each open listing as of its newest bar. Day 5 is left to the task's own model."""
    months = months_of(market)
    # A listing whose month is over is taken to have no newest day.
    young = months.listings["window_end"] > market.through
    seen = months.listings["days_seen"].to_numpy() * young.to_numpy()
    days = [
        _on(months, market, day, seen == day, with_bars=True)
        for day in sorted(set(seen) - {0, WEEK})
    ]
    examples = pd.concat([pd.DataFrame(), *days], ignore_index=True)
    return examples[examples["open"]] if len(examples) else examples


def _on(months: Months, market: Market, day: int, wanted: Array, with_bars: bool = False) -> Frame:
    listings = months.listings
    rows = np.flatnonzero(wanted & (listings["unusable"] == "") & (listings["window_days"] > day))
    arrays = {field.name: getattr(months, field.name)[rows] for field in fields(months)[1:]}
    months = replace(months, listings=listings.iloc[rows].reset_index(drop=True), **arrays)
    if not len(rows):
        return pd.DataFrame()
    facts = about(months, market, day)
    outcomes = known(facts, labels(months, day))
    shown = {"bars": bars_so_far(months, day)} if with_bars else {}
    # A fold's least size counts listings, so one of each listing's rows stands for it.
    return pd.DataFrame(facts | {"primary": day == WEEK} | so_far(months, day) | outcomes | shown)
