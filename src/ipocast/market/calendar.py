"""Trading days."""

from datetime import date
from functools import cache
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

Day: TypeAlias = pd.Timestamp | date | str


def sessions(calendar: str | None, start: Day, end: Day) -> pd.DatetimeIndex:
    """The trading days from `start` to `end`, inclusive. Without a calendar, the weekdays."""
    first, last = pd.Timestamp(start).normalize(), pd.Timestamp(end)
    # Whole decades, so that nearby requests share one cached answer.
    days = _sessions(calendar, first.year // 10 * 10, last.year // 10 * 10 + 9)
    return days[(days >= first) & (days <= last)]


def canonical_calendar(code: str) -> str:
    """The exchange_calendars name for a code or an alias."""
    import exchange_calendars

    if code.upper() not in exchange_calendars.get_calendar_names():
        raise ValueError(f"{code} is not an exchange_calendars code, such as XNYS or XKRX")
    return str(exchange_calendars.resolve_alias(code.upper()))


@cache
def _sessions(calendar: str | None, first_year: int, last_year: int) -> pd.DatetimeIndex:
    days = pd.date_range(f"{first_year}-01-01", f"{last_year}-12-31", unit="ns")
    is_open = days.day_of_week < 5 if calendar is None else _is_open(calendar, days)
    return pd.DatetimeIndex(days[is_open], freq=None)


def _is_open(calendar: str, days: pd.DatetimeIndex) -> Any:
    from exchange_calendars import ExchangeCalendar
    from exchange_calendars.calendar_utils import global_calendar_dispatcher

    kind = global_calendar_dispatcher._calendar_factories[canonical_calendar(calendar)]
    # A built calendar works out two centuries of holidays and opening times. Its rules suffice.
    rules = kind.__new__(kind)
    holidays = list(rules.adhoc_holidays)
    if rules.regular_holidays is not None:
        holidays.extend(rules.regular_holidays.holidays(days[0], days[-1]))
    closed = np.array([pd.Timestamp(day).date() for day in holidays], dtype="datetime64[D]")
    is_open = np.is_busday(days.to_numpy("datetime64[D]"), rules.weekmask, closed)
    if kind.day is not ExchangeCalendar.day or getattr(rules, "special_weekmasks", None):
        # The trading week has changed over the years, so build it as far as it is recorded.
        recorded = days[days.slice_indexer(kind.bound_min(), kind.bound_max())]
        if len(recorded) > 1:
            built = kind(start=recorded[0], end=recorded[-1]).sessions
            is_open = np.where(days.isin(recorded), days.isin(built), is_open)
    return is_open
