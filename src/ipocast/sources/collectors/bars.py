"""`bars` and `price_scale`, for the listings whose first month the folder lacks."""

from dataclasses import dataclass
from functools import partial

import pandas as pd

from ipocast.core.console import progress
from ipocast.core.errors import InputError
from ipocast.market.calendar import sessions
from ipocast.market.market import Market
from ipocast.market.months import SPLIT_RATIO, WINDOW, first_months
from ipocast.market.reader import find_table, read_market
from ipocast.market.schemas import OHLC
from ipocast.sources.collectors.run import CALENDAR, DAY, SETTLES_IN, Run
from ipocast.sources.collectors.vendor import Vendor
from ipocast.sources.folder import update_table
from ipocast.sources.http import NotFoundError, ServiceError

BATCH = 50  # listings saved at a time
LOOK_AROUND = 7 * DAY  # for trades before the listing date, and for a late first trade
LISTING = ["ticker", "listing_date"]


@dataclass(frozen=True, eq=False)
class _Priced:
    listing: pd.Series  # as it was in `ipos`
    first_day: pd.Timestamp
    scale: float
    bars: pd.DataFrame


def collect_bars(run: Run, vendor: Vendor) -> None:
    if find_table(run.folder, "ipos") is None:
        return
    market = read_market(run.folder, ["ipos", "bars"])
    wanted = _incomplete(run, market)[::-1]  # a quota goes first to what can still be forecast
    explained, batch = set(), []
    with progress("Bars", len(wanted)) as advance:
        for _, listing in wanted.iterrows():
            try:
                batch.append(_request(run, vendor, listing))
            except InputError as error:
                unknown = isinstance(error, NotFoundError)
                why = "the vendor has none: delisted, renamed or reused" if unknown else error
                failed = isinstance(error, ServiceError) and not unknown
                run.lacks("bars", listing["ticker"], why, failed=failed)
                explained.add((listing["ticker"], listing["listing_date"]))
            if len(batch) == BATCH:
                _store(run, market, batch)
                batch = []
            advance()
    _store(run, market, batch)

    for row in _incomplete(run, read_market(run.folder, ["ipos", "bars"])).itertuples():
        faulty = row.unlabelled not in ("", "month unfinished")
        if faulty and (row.ticker, row.listing_date) not in explained:
            run.lacks("bars", row.ticker, row.unlabelled)


def _incomplete(run: Run, market: Market) -> pd.DataFrame:
    """The listings inside the screen without a whole first month, and the days that they have."""
    months = first_months(market)
    listings = months.listings.assign(dates=list(months.dates))
    whole = (listings["unlabelled"] == "") & (listings["days_seen"] >= listings["window_days"])
    in_span = listings["window_end"].ge(run.since) & listings["listing_date"].le(run.through)
    # Whatever `since` is, a month that an earlier fetch began is finished.
    begun = listings["days_seen"] > 0
    return listings[(listings["screened_out"] == "") & ~whole & (in_span | begun)]


def _request(run: Run, vendor: Vendor, listing: pd.Series) -> _Priced:
    listed = listing["listing_date"]
    end = listed + WINDOW + LOOK_AROUND
    # An old listing's reply seldom changes, so it is asked for at most weekly.
    edition = run.through.to_period("W" if end + SETTLES_IN < run.through else "D")
    history = vendor.history(listing["ticker"], listed - LOOK_AROUND, end, str(edition))

    bars = history[(history[list(OHLC)] > 0).all(axis=1) & (history["date"] <= run.through)]
    first_day = _first_day(bars, listed)
    bars = bars[bars["date"].between(first_day, first_day + WINDOW)]
    if not (bars["volume"] > 0).any():
        raise NotFoundError("no prices")
    if not pd.Series(listing["dates"]).dropna().isin(bars["date"]).all():
        raise InputError("the vendor lacks days that the folder has, so the folder's are kept")

    scale = round(1 / history["split"][history["date"] > bars["date"].min()].prod(), 12)
    jump = bars["open"].iloc[0] / (listing["offer_price"] * scale)
    if vendor.adjusts and not 1 / SPLIT_RATIO <= jump <= SPLIT_RATIO:
        raise InputError("the first open is far from the offer price: likely an unreported split")
    # Yahoo's single-precision prices would put a close at the offer price just below it.
    prices = ((bars[list(OHLC)] / scale).round(4) * scale).round(14)
    rows = bars.assign(ticker=listing["ticker"], listing_date=first_day, **prices)
    return _Priced(listing, first_day, scale, rows[[*LISTING, "date", *OHLC, "volume"]])


def _first_day(bars: pd.DataFrame, listed: pd.Timestamp) -> pd.Timestamp:
    """The listing date, moved only if the vendor shows no trade on each day that it passes.

    Where the vendor has no row at all, it has as likely lost the first day.
    """
    first_trade = bars["date"][bars["volume"] > 0].min()
    if first_trade < listed:
        raise InputError("traded before its listing date: an uplisting, or a wrong date in ipos")
    if not first_trade <= listed + LOOK_AROUND:
        return listed
    passed = sessions(CALENDAR, listed, first_trade - DAY)
    return first_trade if passed.isin(bars["date"]).all() else listed


def _store(run: Run, market: Market, batch: list[_Priced]) -> None:
    """Stopped at any point, a listing has no bars rather than bars on the wrong scale."""
    if not batch:
        return
    old = pd.DataFrame([priced.listing for priced in batch])
    new = old[list(market.tables["ipos"])].assign(
        listing_date=[priced.first_day for priced in batch],
        price_scale=[priced.scale for priced in batch],
    )
    moved = new["listing_date"] != old["listing_date"]
    changed = old[moved | (new["price_scale"] != old.get("price_scale"))]
    # A moved listing is a new row, and takes all of its columns along.
    ipos = pd.concat([new[moved], new.loc[~moved, [*LISTING, "offer_price", "price_scale"]]])
    bars = pd.concat([priced.bars for priced in batch], ignore_index=True)

    update_table(run.folder, "bars", bars[:0], replace=partial(_in_month, changed, "date"))
    update_table(run.folder, "ipos", ipos, replace=partial(_in_month, old[moved], "listing_date"))
    update_table(run.folder, "bars", bars)


def _in_month(listings: pd.DataFrame, date: str, rows: pd.DataFrame) -> pd.Series:
    """Which rows have one of the listings' tickers, and a `date` in or just after its month."""
    starts = listings[["ticker"]].assign(start=listings["listing_date"])
    pairs = rows[["ticker", date]].reset_index(names="row").merge(starts, on="ticker")
    inside = (pairs[date] - pairs["start"]).between(0 * DAY, 2 * WINDOW)
    return rows.index.to_series().isin(pairs["row"][inside])
