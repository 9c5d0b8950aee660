"""Vendors' price files, into `bars`."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from ipocast.core.errors import InputError
from ipocast.market.market import Market
from ipocast.market.months import WINDOW, first_months
from ipocast.market.prices import read_vendor_file, ticker_for
from ipocast.market.reader import find_table, read_market
from ipocast.sources.folder import update_table
from ipocast.sources.importers.batch import read_each

KEPT = WINDOW + pd.Timedelta(days=14)  # bars past the window show that the month is over
SAME_SCALE = 0.05  # vendors disagree on a close by less than this, and the mildest split by more
_LISTING = ["ticker", "listing_date"]


def import_prices(
    folder: Path, paths: Sequence[Path], ticker: str | None = None, price_scale: float | None = None
) -> str:
    """Add each file's first weeks to its listing, unless they could not be forecast from."""
    if find_table(folder, "ipos") is None:
        raise InputError(f"{folder}: no ipos table; run `ipocast import deals` first")
    if (ticker or price_scale is not None) and (len(paths) > 1 or paths[0].is_dir()):
        raise InputError("--ticker and --price-scale describe one file; import it on its own")
    if price_scale is not None and not 0 < price_scale < float("inf"):
        raise InputError("--price-scale must be a number above zero")
    market = read_market(folder, ["ipos", "bars"])
    ipos = market.tables["ipos"]
    if price_scale is not None:
        ipos = ipos.assign(price_scale=price_scale)
    known = frozenset(ipos["ticker"])

    def read(path: Path) -> pd.DataFrame:
        checked, stated = read_vendor_file(path, market.config)
        name = ticker_for(path, ticker or stated, known)
        if name not in known:
            raise InputError(f"{path}: {name} is not in ipos; add the deal, or give --ticker")
        bars = checked.reported().assign(ticker=name)
        own = Market(market.config, {"ipos": ipos[ipos["ticker"] == name], "bars": bars})
        bars = _first_weeks(path, own)
        if price_scale is None and "bars" in market.tables:
            _refuse_other_scale(path, bars, market.tables["bars"])
        return bars

    # Of two files for one listing, the one that runs longer is the later download.
    files = sorted(read_each(paths, read), key=len, reverse=True)
    bars = pd.concat([f.assign(file=n) for n, f in enumerate(files)], ignore_index=True)
    bars = bars[bars["file"] == bars.groupby(_LISTING)["file"].transform("min")].drop(
        columns="file"
    )
    listings = bars[_LISTING].drop_duplicates()

    def on_old_scale(old: pd.DataFrame) -> pd.Series:
        name, listed = listings.iloc[0]
        return (old["ticker"].str.upper() == name.upper()) & old["date"].between(
            listed, listed + KEPT
        )

    if price_scale is None:
        update_table(folder, "bars", bars)
    else:
        # Stopped at any point, the listing has no bars rather than bars on the wrong scale.
        update_table(folder, "bars", bars[:0], replace=on_old_scale)
        update_table(
            folder, "ipos", listings.merge(ipos)[[*_LISTING, "offer_price", "price_scale"]]
        )
        update_table(folder, "bars", bars)
    return f"bars: {len(bars):,} rows for {len(listings):,} listings"


def _first_weeks(path: Path, own: Market) -> pd.DataFrame:
    """The bars of the newest listing under this ticker that the file serves."""
    listings = first_months(own).listings
    usable = listings[listings["unusable"] == ""]
    if usable.empty:
        newest = listings.iloc[-1]
        raise InputError(f"{path} ({newest['ticker']}): {newest['unusable']}")
    bars, listed = own.tables["bars"], usable["listing_date"].iloc[-1]
    bars = bars[bars["date"].between(listed, listed + KEPT)].assign(listing_date=listed)
    return bars[[*_LISTING, *bars.columns.drop(_LISTING)]]


def _refuse_other_scale(path: Path, new: pd.DataFrame, old: pd.DataFrame) -> None:
    old = old[old["ticker"].str.upper() == new["ticker"].iloc[0].upper()]
    both = new.merge(old, on="date", suffixes=("", "_old"))
    ratio = (both["close"] / both["close_old"]).median()
    if abs(ratio - 1) > SAME_SCALE:
        raise InputError(
            f"{path}: its prices are {ratio:.3g} times those already in bars, likely because of a "
            "split; give --price-scale to replace them"
        )
