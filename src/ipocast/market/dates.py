"""Dates as people write them. A time of day or a zone never moves the day that is written."""

import calendar
import re
from datetime import date, timedelta

import numpy as np
import pandas as pd

from ipocast.core.errors import InputError

EARLIEST, LATEST = date(1900, 1, 1), date(2199, 12, 31)

_ISO = r"(?:19|2[01])\d\d-\d\d-\d\d"
_TIME = re.compile(
    r"(?:t|,?\s+(?:at\s+)?)\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?\s*(?:[ap]m)?\s*"
    r"(?:[a-z]{1,4})?\s*(?:[+-]\d\d?:?\d{0,2})?$"
)
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s*")
_MONTHS = {
    name.lower()[:length]: number
    for number, name in enumerate(calendar.month_name)
    for length in (3, 4, 9)
    if number
}
_EXCEL_EPOCH = date(1899, 12, 30)

Readings = tuple[date | None, date | None]  # month first, day first


def parse_dates(
    text: pd.DataFrame, source: str, *, day_first: bool | None, rhythm: str | None
) -> pd.DataFrame:
    """Read columns of text, leaving NaT where a cell is no date.

    Whether 03/04/2023 is in March is settled by the file's other dates, then `day_first`, then
    the table's rhythm. With none of these it is an error.
    """
    if text.columns.empty:
        return text
    codes, distinct = pd.factorize(pd.concat([text[name] for name in text], ignore_index=True))
    spellings = pd.Series(distinct)
    iso = spellings.str.fullmatch(_ISO)
    days = pd.to_datetime(spellings.where(iso), format="%Y-%m-%d", errors="coerce").dt.as_unit("ns")
    if not iso.all():
        pairs = [_readings(spelling, rhythm == "monthly") for spelling in spellings[~iso]]
        both = pd.DataFrame(pairs, spellings.index[~iso], [False, True]).astype("datetime64[ns]")
        order = _order(both, day_first, rhythm)
        open_cells = (both[False] - both[True]).abs() > pd.Timedelta(0)
        if order is None and open_cells.any():
            spelling = spellings[open_cells.idxmax()]
            row = (text == spelling).any(axis=1).idxmax()
            one, other = both.loc[open_cells.idxmax()]
            raise InputError(
                f"{source}, row {row}: the date {spelling!r} is ambiguous: {one:%d %B %Y} or "
                f"{other:%d %B %Y}; set day_first to false or true in market.yaml, or write "
                "dates as YYYY-MM-DD"
            )
        days[~iso] = both[False].fillna(both[True]) if order is None else both[order]
        if day_first is None and (spelling := _perhaps_year_first(spellings, days)):
            raise InputError(
                f"{source}: the date {spelling!r} is ambiguous, as its year may come first; write "
                "years in full, or set day_first in market.yaml if they come last"
            )
    values = np.append(days.to_numpy(), np.datetime64("NaT", "ns"))[codes]
    return pd.DataFrame(values.reshape(text.shape, order="F"), text.index, text.columns)


def _order(both: pd.DataFrame, day_first: bool | None, rhythm: str | None) -> bool | None:
    """Whether days come first, or None if nothing settles it."""
    shown = [way for way in (False, True) if (both[way].notna() & both[not way].isna()).any()]
    if len(shown) == 1:
        return shown[0]
    if day_first is not None or shown:
        return day_first
    fitting = [way for way in (False, True) if _keeps(rhythm, both[way].dropna().drop_duplicates())]
    return fitting[0] if len(fitting) == 1 else None


def _perhaps_year_first(spellings: pd.Series, days: pd.Series) -> str | None:
    """23-09-14 is read with its year last only if that packs the dates closer together."""
    short = spellings[spellings.str.fullmatch(r"\d\d[-./]\d\d[-./]\d\d")]
    other = pd.to_datetime(
        short.str.replace("[-./]", "", regex=True), format="%y%m%d", errors="coerce"
    )
    if short.empty or other.isna().any():
        return None
    read = days[short.index]
    closer = len(short) >= 3 and read.max() - read.min() < other.max() - other.min()
    return None if closer else str(short.iloc[0])


def _keeps(rhythm: str | None, days: pd.Series) -> bool:
    if rhythm is None or len(days) < 3:
        return False
    if rhythm == "monthly":
        return bool((days.dt.day == 1).all())
    return bool(days.sort_values().diff().median() <= pd.Timedelta(days=4))


def _readings(spelling: str, monthly: bool) -> Readings:
    text = _WEEKDAY.sub("", _TIME.sub("", spelling[:80].lower()))
    if re.fullmatch(r"[2-7]\d{4}(\.\d+)?", text):  # a date cell that lost its format
        day = _EXCEL_EPOCH + timedelta(int(text[:5]))
        return day, day
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)(\.0)?$", r"\1-\2-\3", text)
    text = re.sub(r"(?<=\d)(st|nd|rd|th)\b|\bof\b|[年月日년월일]", " ", text)
    if not re.fullmatch(r"[a-z0-9\s,./\u2010-\u2013-]+", text):
        return None, None
    parts = re.findall(r"[a-z]+|[0-9]+", text)
    if monthly and len(parts) == 2:
        parts.insert(2 if len(parts[0]) == 4 and parts[0].isdigit() else 0, "1")
        return (_readings("-".join(parts), False)[1],) * 2
    if len(parts) != 3:
        return None, None
    first, second, third = parts
    if first.isalpha():
        return (_date(third, first, second),) * 2
    if len(first) == 4:
        return (_date(first, second, third),) * 2
    if second.isalpha():
        return (_date(third, second, first),) * 2
    return _date(third, first, second), _date(third, second, first)


def _date(year: str, month: str, day: str) -> date | None:
    try:
        century = {2: 1900 if int(year) >= 69 else 2000, 4: 0}[len(year)]
        found = date(century + int(year), _MONTHS.get(month) or int(month), int(day))
    except (KeyError, ValueError, OverflowError):
        return None
    return found if EARLIEST <= found <= LATEST else None
