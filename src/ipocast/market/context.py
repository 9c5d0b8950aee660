"""The state of the market on given days, from what was public at each day's close."""

import numpy as np
import pandas as pd

from ipocast.market.market import Market
from ipocast.market.months import Months, likely_split

# A series whose newest value is older than this says nothing of the day.
STALE_DAYS = {"index": 10, "vix": 10}


def macro(market: Market, days: pd.Series) -> pd.DataFrame:
    """The index's log return over 20 sessions, and log VIX, for the tables present."""
    columns = {}
    if (index := market.tables.get("index")) is not None:
        returns = np.log(index["value"]).diff(20)
        columns["index_return_20d"] = _latest(index["date"], returns, days, "index")
    if (vix := market.tables.get("vix")) is not None:
        columns["vix"] = _latest(vix["date"], np.log(vix["value"]), days, "vix")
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


def _latest(known_at: pd.Series, values: pd.Series, days: pd.Series, table: str) -> pd.Series:
    series = values.groupby(known_at.to_numpy()).last()
    found = series.reindex(days, method="ffill", tolerance=pd.Timedelta(days=STALE_DAYS[table]))
    return found.set_axis(days.index)
