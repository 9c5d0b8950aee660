"""Each listing's first month of bars, lined up by trading day."""

from dataclasses import dataclass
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

_PRICES = list(OHLC)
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


def first_months(market: Market) -> Months:
    """The first month of every row of `ipos`, with the reason where it cannot be used."""
    if "ipos" not in market.tables:
        raise InputError(f"market {market.config.name} has no ipos table")
    listings = market.tables["ipos"].sort_values(["listing_date", "ticker"], ignore_index=True)
    listed, calendar = listings["listing_date"], market.config.calendar
    window_end = listed + WINDOW
    span = (listed.min(), window_end.max()) if len(listed) else ("2000", "2000")
    days = sessions(calendar, *span)
    start = days.searchsorted(listed)
    window_days = np.minimum(days.searchsorted(window_end, "right") - start, MAX_DAYS)

    all_bars = market.tables.get("bars", _no_bars())
    own = _own_bars(listings, all_bars)
    bars = _number_days(own[own["age"].between(pd.Timedelta(0), WINDOW)], days, start, calendar)
    sound = bars[bars["fault"] == ""]
    dates, values = _line_up(sound, len(listings))
    present = ~np.isnat(dates)
    days_seen = (present * np.arange(1, MAX_DAYS + 1)).max(axis=1)

    index = listings.index
    faults = bars[bars["fault"] != ""].drop_duplicates("row").set_index("row").reindex(index)
    fault = faults["fault"].fillna("") + " " + _text(faults["date"])
    first_bar = own[own["age"] >= pd.Timedelta(0)].groupby("row")["date"].min().reindex(index)
    early = own[own["age"].between(pd.Timedelta(days=-5), pd.Timedelta(days=-1))]
    gap = present[:, :WEEK].argmin(axis=1)
    gap_date = pd.Series(days.take(np.minimum(start + gap, len(days) - 1)))

    reasons = Reasons(index)
    reasons.add(first_bar.isna(), "no bars")
    reasons.add(
        first_bar > window_end,
        "bars start on " + _text(first_bar) + ", after the first month: likely a reused ticker",
    )
    reasons.add(
        index.isin(early["row"][early["volume"] > 0]),
        "traded just before its listing date: a wrong date, or a reused ticker",
    )
    if calendar is not None:
        reasons.add(~listed.isin(days), "listing date " + _text(listed) + " is not a trading day")
    reasons.add(first_bar > listed, "first day missing: no bar for " + _text(listed))
    reasons.add(faults["day"] < WEEK, fault)
    _add_splits(reasons, listings, values["open"][:, 0])
    reasons.add(
        ~present[:, :WEEK].all(axis=1) & (days_seen > gap),
        "day missing in week one: no bar for " + _text(gap_date),
    )
    unusable = reasons.first

    last_session = days.take(np.maximum(start + window_days - 1, 0))
    last_bar = own.groupby("row")["date"].max().reindex(index)
    missing = pd.Series(window_days - present.sum(axis=1))
    reasons.add(faults["day"].notna(), fault)
    reasons.add(~(last_session <= all_bars["date"].max()), "month unfinished")
    allowed = MAX_MISSING + (MAX_HOLIDAYS if calendar is None else 0)
    unseen = start + window_days - days.searchsorted(last_bar.fillna(listed), "right")
    stopped = unseen > (MAX_MISSING if calendar is None else 0)
    reasons.add(stopped, "bars stop on " + _text(last_bar) + ": delisted, or not up to date")
    reasons.add(missing > allowed, "too many days missing: " + missing.astype("str"))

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


def _text(dates: pd.Series) -> pd.Series:
    return pd.Series(dates.to_numpy("datetime64[D]").astype(str), index=dates.index, dtype="str")


def _own_bars(listings: pd.DataFrame, bars: pd.DataFrame) -> pd.DataFrame:
    """Each listing's bars from any date, in order, as ratios to its offer price."""
    scale = listings["price_scale"].fillna(1) if "price_scale" in listings else 1
    owners = pd.DataFrame(
        {
            "ticker": listings["ticker"].str.upper(),
            "row": listings.index,
            "listed": listings["listing_date"],
            "offer": listings["offer_price"] * scale,
        }
    )
    own = bars.assign(ticker=bars["ticker"].str.upper()).merge(owners, on="ticker")
    if "listing_date" in own:
        own = own[own["listing_date"].isna() | (own["listing_date"] == own["listed"])]
    own = own[own[_PRICES].notna().any(axis=1)].sort_values(["row", "date"], kind="stable")
    # Rounded, so that a price equal to the scaled offer price is exactly 1.
    prices = own[_PRICES].div(own["offer"], axis=0).round(12)
    age = own["date"] - own["listed"]
    own = own[["row", "date", "volume"]].join(prices).assign(age=age)
    # Some feeds open with a flat, untraded row at the offer price.
    placeholder = (prices - 1).abs().lt(1e-4).all(axis=1) & (own["volume"] == 0)
    traded = (~placeholder & (age >= pd.Timedelta(0))).groupby(own["row"]).cummax()
    return own[traded | ~placeholder]


def _number_days(
    bars: pd.DataFrame, days: pd.DatetimeIndex, start: Any, calendar: str | None
) -> pd.DataFrame:
    """Drop repeats, then give each bar its `day` from 0, and its `fault` or ""."""
    values = bars[["row", *_VALUES]].fillna(-1)
    copy = (values == values.shift()).all(axis=1)
    closed = ~bars["date"].isin(days)
    repeat = copy & (bars["date"] == bars["date"].shift())
    bars = bars[~(repeat | (closed & (copy | (bars["volume"] == 0))))]

    reasons = Reasons(bars.index)
    reasons.add(bars.duplicated(["row", "date"], keep=False), "two different bars for")
    reasons.add(~(bars[_PRICES] > 0).all(axis=1), "a price is missing or unreadable on")
    day = session = days.searchsorted(bars["date"]) - start[bars["row"]]
    if calendar is None:  # a weekday without a bar may be a holiday
        day = bars.groupby("row")["date"].rank(method="dense").astype("int64") - 1
        reasons.add(session - day > MAX_MISSING + MAX_HOLIDAYS, "too many days missing before")
    else:
        reasons.add(closed[bars.index], f"a bar on a day when {calendar} was closed,")
    bars = bars.assign(day=day, fault=reasons.first)
    return bars[bars["day"] < MAX_DAYS]


def _line_up(
    bars: pd.DataFrame, count: int
) -> tuple[NDArray[np.datetime64], dict[str, NDArray[np.float64]]]:
    cells = bars["row"].to_numpy(), bars["day"].to_numpy()
    dates = np.full((count, MAX_DAYS), np.datetime64("NaT", "ns"))
    dates[cells] = bars["date"].to_numpy()
    values = {name: np.full((count, MAX_DAYS), np.nan) for name in _VALUES}
    for name, array in values.items():
        array[cells] = bars[name].to_numpy()
    prices = np.stack([values[name] for name in OHLC])
    return dates, {**values, "high": prices.max(axis=0), "low": prices.min(axis=0)}


def _add_splits(reasons: Reasons, listings: pd.DataFrame, first_open: NDArray[np.float64]) -> None:
    unscaled = listings["price_scale"].isna().to_numpy() if "price_scale" in listings else True
    suspect = unscaled & ((first_open > SPLIT_RATIO) | (first_open < 1 / SPLIT_RATIO))
    causes = {
        row: f"likely a later {'reverse ' * bool(first_open[row] > 1)}split: the first open is "
        f"{first_open[row]:.3g} times the offer price; set price_scale (1 accepts the prices)"
        for row in np.flatnonzero(suspect)
    }
    reasons.add(suspect, pd.Series(causes, dtype="str").reindex(listings.index))
