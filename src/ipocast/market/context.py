"""The state of the market on given days, from what was public at each day's close."""

import numpy as np
import pandas as pd

from ipocast.market.market import Market, m2_known_at
from ipocast.market.months import Months, likely_split

# A series whose newest value is older than this says nothing of the day.
STALE_DAYS = {"index": 10, "vix": 10, "m2": 62}
INDEX_SESSIONS = (5, 20, 60)


def macro(market: Market, days: pd.Series) -> pd.DataFrame:
    """The index's recent log returns, log VIX and M2's yearly growth, for the tables present."""
    columns = {}
    if (index := market.tables.get("index")) is not None:
        for span in INDEX_SESSIONS:
            returns = np.log(index["value"]).diff(span)
            columns[f"index_return_{span}d"] = _latest(index["date"], returns, days, "index")
    if (vix := market.tables.get("vix")) is not None:
        columns["vix"] = _latest(vix["date"], np.log(vix["value"]), days, "vix")
    if (m2 := market.tables.get("m2")) is not None:
        before = _latest(m2["date"], m2["value"], m2["date"] - pd.DateOffset(years=1), "m2")
        growth = np.log(m2["value"] / before)
        columns["m2_growth"] = _latest(m2_known_at(m2["date"]), growth, days, "m2")
    return pd.DataFrame(columns, days.index)


def first_day_returns(months: Months) -> pd.Series:
    """Each listing's first close over its offer price, less one, known on its listing date.

    It reads day 1 alone: whether a listing is `unusable` also depends on days 2 to 5.
    """
    listings = months.listings
    split = likely_split(listings, months.open[:, 0])
    on_time = months.dates[:, 0] == listings["listing_date"].to_numpy()
    returns = pd.Series(months.close[:, 0] - 1, listings.index).where(on_time & ~split)
    return returns.fillna(listings.get("first_day_return", np.nan))


def recent(known_at: pd.Series, values: pd.Series, days: pd.Series, span: int) -> pd.DataFrame:
    """The `count` and `sum` of the values that became known in the `span` days up to each day."""
    events = (
        pd.DataFrame({"at": known_at, "value": values}).dropna().sort_values("at", kind="stable")
    )
    totals = np.concatenate([[0], events["value"].to_numpy(float).cumsum()])
    first, last = (
        events["at"].searchsorted(d, "right") for d in (days - pd.Timedelta(days=span), days)
    )
    # Rounded, so that the running total's error does not tie a value to long-past rows.
    sums = (totals[last] - totals[first]).round(9)
    return pd.DataFrame({"count": last - first, "sum": sums}, days.index)


def _latest(known_at: pd.Series, values: pd.Series, days: pd.Series, table: str) -> pd.Series:
    series = values.groupby(known_at.to_numpy()).last()
    found = series.reindex(days, method="ffill", tolerance=pd.Timedelta(days=STALE_DAYS[table]))
    return found.set_axis(days.index)
