"""Saturday-to-Friday weeks. A week is an integer, so that lags are subtraction."""

from typing import Any

import numpy as np
import pandas as pd

from ipocast.core.model import Array
from ipocast.market.calendar import sessions

HORIZONS = (1, 2, 3, 4)
# Closures announced too late for a forecast to know of them: an attack, a storm, state funerals.
UNFORESEEN = {
    "XNYS": (
        *("2001-09-11", "2001-09-12", "2001-09-13", "2001-09-14", "2012-10-29", "2012-10-30"),
        *("2004-06-11", "2007-01-02", "2018-12-05", "2025-01-09"),
    )
}


def week_of(dates: Any) -> Array:
    """The week of each date. Week 0 ends on Friday 1970-01-02."""
    weeks: Array = (np.asarray(dates, "datetime64[D]").astype(np.int64) + 5) // 7
    return weeks


def friday(weeks: Any) -> Array:
    days: Array = (7 * np.asarray(weeks) + 1).astype("datetime64[D]").astype("datetime64[ns]")
    return days


def days_of(weeks: Array) -> Array:
    """The days [..., 7] of these weeks, Saturday first."""
    days: Array = friday(weeks).astype("datetime64[D]")[..., None] + np.arange(-6, 1)
    return days


def open_days(calendar: str | None, weeks: Array) -> Array:
    """Whether each of `days_of` these weeks was scheduled for trading."""
    days = days_of(weeks)
    held = sessions(calendar, pd.Timestamp(days.min()), pd.Timestamp(days.max()))
    unforeseen = np.array(UNFORESEEN.get(calendar or "", ()), days.dtype)
    return np.isin(days.view("i8"), np.append(held.to_numpy(days.dtype), unforeseen).view("i8"))


def whole_weeks(calendar: str | None, first: pd.Timestamp, through: pd.Timestamp) -> Array:
    """The weeks that data from `first` to `through` covers, with no trading day left out."""
    start = week_of(first)
    missed = open_days(calendar, start)[: (first.day_of_week + 2) % 7].any()
    return np.arange(int(start) + int(missed), int(week_of(through + pd.Timedelta(days=1))))


def distinct(dates: pd.Series, names: pd.Series, weeks: Array) -> Array:
    """How many distinct names each of these consecutive weeks has."""
    codes, known = pd.factorize(names)
    size = max(len(known), 1)
    places = np.unique(week_of(dates) * size + codes) // size - weeks[0]
    return np.bincount(places[places >= 0], minlength=len(weeks))[: len(weeks)].astype(float)
