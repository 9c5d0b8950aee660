"""Each listing's first month of bars, lined up by trading day."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ipocast.core.errors import InputError
from ipocast.market.calendar import sessions
from ipocast.market.listings import Reasons, screen
from ipocast.market.market import Market
from ipocast.market.schemas import OHLC

WINDOW = pd.Timedelta(days=30)
MAX_DAYS = 23
WEEK = 5
SPLIT_RATIO = 5  # a first open this many times the offer price is likelier a split than a pop
MAX_MISSING = 3  # sessions without a bar, after week one
MAX_HOLIDAYS = 5  # further weekdays without a bar, where no calendar names the holidays

_VALUES = [*OHLC, "volume"]


@dataclass(frozen=True, eq=False)
class Months:
    """Row i of each array is row i of `listings`, and column d is trading day d + 1.

    Arrays are [n, 23] and blank where there is no bar. Prices are ratios to the offer price.
    Columns from 5 on are the future of a forecast made after week one.
    """

    listings: pd.DataFrame
    dates: NDArray[np.datetime64]
    open: NDArray[np.float64]
    high: NDArray[np.float64]
    low: NDArray[np.float64]
    close: NDArray[np.float64]
    volume: NDArray[np.float64]


@dataclass(frozen=True)
class _Bars:
    """Bars as plain arrays. On a request of five rows, pandas' own work would be all the cost."""

    # The listing that each bar belongs to, its date, and its four prices and volume.
    row: NDArray[Any]
    date: NDArray[Any]
    values: NDArray[Any]

    def __getitem__(self, which: NDArray[Any]) -> "_Bars":
        return _Bars(self.row[which], self.date[which], self.values[which])

    @property
    def prices(self) -> NDArray[Any]:
        return self.values[:, :-1]


@lru_cache(maxsize=2)
def months_of(market: Market) -> Months:
    """`first_months`, kept for a market that several steps ask about."""
    return first_months(market)


def first_months(market: Market) -> Months:
    """The first month of every row of `ipos`, with the reason where it cannot be used."""
    if "ipos" not in market.tables:
        raise InputError(f"market {market.config.name} has no ipos table")
    listings = market.tables["ipos"].sort_values(["listing_date", "ticker"], ignore_index=True)
    listed, calendar = listings["listing_date"].to_numpy(), market.config.calendar
    count, window_end = len(listed), listed + WINDOW.to_timedelta64()
    span = (listed.min(), window_end.max()) if count else ("2000", "2000")
    days = sessions(calendar, *span).to_numpy()
    start = days.searchsorted(listed)
    window_days = np.minimum(days.searchsorted(window_end, "right") - start, MAX_DAYS)

    all_bars = market.tables["bars"] if "bars" in market.tables else _no_bars()
    own = _own_bars(listings, all_bars)
    age = (own.date - listed[own.row]) / np.timedelta64(1, "D")
    bars, day, fault = _number_days(own[(age >= 0) & (age <= WINDOW.days)], days, start, calendar)
    dates, values = _line_up(bars[fault == ""], day[fault == ""], count)
    present = ~np.isnat(dates)
    days_seen = (present * np.arange(1, MAX_DAYS + 1)).max(axis=1)

    def first(of: NDArray[Any], rows: NDArray[Any], otherwise: Any) -> NDArray[Any]:
        """For each listing, the first of these values that is its own."""
        found = np.full(count, otherwise, dtype=of.dtype)
        owners, places = np.unique(rows, return_index=True)
        found[owners] = of[places]
        return found

    faulty = fault != ""
    fault_day = first(day[faulty], bars.row[faulty], MAX_DAYS)
    fault_of = [
        first(v[faulty], bars.row[faulty], none) for v, none in ((fault, ""), (bars.date, "NaT"))
    ]
    first_bar = first(own.date[age >= 0], own.row[age >= 0], "NaT")
    gap = present[:, :WEEK].argmin(axis=1)

    reasons = Reasons(listings.index)
    reasons.add(np.isnat(first_bar), "no bars")
    reasons.add(
        first_bar > window_end,
        "bars start on {}, after the first month: likely a reused ticker",
        first_bar,
    )
    reasons.add(
        np.isin(np.arange(count), own.row[(age >= -5) & (age < 0) & (own.values[:, -1] > 0)]),
        "traded just before its listing date: a wrong date, or a reused ticker",
    )
    if calendar is not None:
        reasons.add(~np.isin(listed, days), "listing date {} is not a trading day", listed)
    reasons.add(first_bar > listed, "first day missing: no bar for {}", listed)
    reasons.add(fault_day < WEEK, "{} {}", *fault_of)
    reasons.add(
        likely_split(listings, opened := values["open"][:, 0]),
        "likely a later {}split: the first open is {:.3g} times the offer price; set price_scale "
        "or --price-scale (1 accepts the prices)",
        np.where(opened > 1, "reverse ", ""),
        opened,
    )
    reasons.add(
        ~present[:, :WEEK].all(axis=1) & (days_seen > gap),
        "day missing in week one: no bar for {}",
        days.take(start + gap, mode="clip"),
    )
    unusable = reasons.first

    last_session = days.take(start + window_days - 1, mode="clip")
    last_bar = first(own.date[::-1], own.row[::-1], "NaT")
    missing = window_days - present.sum(axis=1)
    reasons.add(fault_day < MAX_DAYS, "{} {}", *fault_of)
    reasons.add(~(last_session <= all_bars["date"].max().to_datetime64()), "month unfinished")
    allowed = MAX_MISSING + (MAX_HOLIDAYS if calendar is None else 0)
    unseen = start + window_days - days.searchsorted(last_bar, "right")
    stopped = unseen > (MAX_MISSING if calendar is None else 0)
    reasons.add(stopped, "bars stop on {}: delisted, or not up to date", last_bar)
    reasons.add(missing > allowed, "too many days missing: {}", missing)

    listings = listings.assign(
        screened_out=screen(listings, market.config),
        window_end=window_end,
        window_days=window_days,
        days_seen=days_seen,
        unusable=unusable,
        unlabelled=reasons.first,
    )
    return Months(listings, dates, **values)


def _no_bars() -> pd.DataFrame:
    kinds = {"ticker": "str", "date": "datetime64[ns]", **dict.fromkeys(_VALUES, "float64")}
    return pd.DataFrame({name: pd.Series(dtype=kind) for name, kind in kinds.items()})


def _own_bars(listings: pd.DataFrame, bars: pd.DataFrame) -> _Bars:
    """Each listing's bars from any date, in order, as ratios to its offer price."""
    listed = listings["listing_date"].to_numpy()
    offer = listings["offer_price"].to_numpy() * np.nan_to_num(_scales(listings), nan=1)
    owners, owned = (pd.Index(table["ticker"].str.upper()) for table in (listings, bars))
    _, row, place = owners.join(owned, how="inner", return_indexers=True)
    # No indexer means that every row matched, in order.
    row, place = (
        np.arange(len(i)) if at is None else at for at, i in ((row, owners), (place, owned))
    )
    values = np.column_stack([bars[name].to_numpy() for name in _VALUES])[place]
    # Rounded, so that a price equal to the scaled offer price is exactly 1.
    values[:, :-1] = (values[:, :-1] / offer[row, None]).round(12)
    own = _Bars(row, bars["date"].to_numpy()[place], values)
    kept = ~np.isnan(own.prices).all(axis=1)
    if "listing_date" in bars:
        stated = bars["listing_date"].to_numpy()[place]
        kept &= np.isnat(stated) | (stated == listed[row])
    order = np.lexsort((place, own.date, row))
    own = own[order[kept[order]]]
    # Some feeds open with a flat, untraded row at the offer price.
    placeholder = (abs(own.prices - 1) < 1e-4).all(axis=1) & (own.values[:, -1] == 0)
    trading = np.where(~placeholder & (own.date >= listed[own.row]), own.row, -1)
    return own[~placeholder | (np.maximum.accumulate(trading) == own.row)]


def _number_days(
    bars: _Bars, days: NDArray[Any], start: NDArray[Any], calendar: str | None
) -> tuple[_Bars, NDArray[Any], NDArray[Any]]:
    """Drop repeats, then give each bar its day from 0, and its fault or ""."""
    copy = _as_before(bars.row, *np.nan_to_num(bars.values, nan=-1).T)
    closed = ~np.isin(bars.date.view("i8"), days.view("i8"))
    kept = ~(copy & _as_before(bars.date)) & ~(closed & (copy | (bars.values[:, -1] == 0)))
    bars, closed = bars[kept], closed[kept]

    reasons, again = Reasons(pd.RangeIndex(len(closed))), _as_before(bars.row, bars.date)
    reasons.add(again | np.roll(again, -1), "two different bars for")
    reasons.add(~(bars.prices > 0).all(axis=1), "a price is missing or unreadable on")
    day = session = days.searchsorted(bars.date) - start[bars.row]
    if calendar is None:  # a weekday without a bar may be a holiday
        counted = (~again).cumsum()
        day = counted - counted[bars.row.searchsorted(bars.row)]
        reasons.add(session - day > MAX_MISSING + MAX_HOLIDAYS, "too many days missing before")
    else:
        reasons.add(closed, f"a bar on a day when {calendar} was closed,")
    inside = day < MAX_DAYS
    return bars[inside], day[inside], reasons.given[inside]


def _as_before(*columns: NDArray[Any]) -> NDArray[np.bool_]:
    """Whether each row has the same values as the row above."""
    same = np.zeros(len(columns[0]), dtype=bool)
    same[1:] = np.all([column[1:] == column[:-1] for column in columns], axis=0)
    return same


def _line_up(
    bars: _Bars, day: NDArray[Any], count: int
) -> tuple[NDArray[np.datetime64], dict[str, NDArray[np.float64]]]:
    dates = np.full((count, MAX_DAYS), np.datetime64("NaT", "ns"))
    dates[bars.row, day] = bars.date
    table = np.full((len(_VALUES), count, MAX_DAYS), np.nan)
    table[:, bars.row, day] = bars.values.T
    values = dict(zip(_VALUES, table, strict=True))
    return dates, {**values, "high": table[:-1].max(axis=0), "low": table[:-1].min(axis=0)}


def _scales(listings: pd.DataFrame) -> NDArray[np.float64]:
    blank = np.full(len(listings), np.nan)
    return np.asarray(listings.get("price_scale", blank), dtype=float)


def likely_split(listings: pd.DataFrame, first_open: NDArray[np.float64]) -> NDArray[np.bool_]:
    wild = (first_open > SPLIT_RATIO) | (first_open < 1 / SPLIT_RATIO)
    return np.isnan(_scales(listings)) & wild
