"""Deal lists, into `ipos`: Nasdaq's calendar, IPOScoop's scorecard, or a user's own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from ipocast.core.errors import InputError
from ipocast.market.cells import as_text, headings_of
from ipocast.market.config import MarketConfig, read_config
from ipocast.market.rows import check_rows, schema_for
from ipocast.market.schemas import Column, Schema, simplify
from ipocast.market.sheets import Sheet, read_sheet
from ipocast.sources.folder import update_config, update_table
from ipocast.sources.importers.batch import read_each
from ipocast.sources.kinds import security_type
from ipocast.sources.offerings import add_offerings

LONGEST_LULL = pd.DateOffset(days=31)  # between two lists; any longer, and a list is missing

_NASDAQ = {
    "ticker": "proposedTickerSymbol",
    "listing_date": "pricedDate",
    "offer_price": "proposedSharePrice",
    "exchange": "proposedExchange",
    "offer_shares": "sharesOffered",
    "offer_value": "dollarValueOfSharesOffered",
}
# IPOScoop's header has two rows. These are the lower row's first headings, and their meaning.
_SCOOP = ["date", "issuer", "symbol", "managers", "price", "price", "close"]
_SCOOP_MEANS = ["listing_date", "company", "ticker", "", "offer_price", "", "first_close"]
_FURTHER = {"cik": Column("id"), "deal_id": Column("text"), "first_close": Column("amount")}


@dataclass(frozen=True, eq=False)
class _List:
    ipos: pd.DataFrame
    offerings: pd.DataFrame
    american: bool


def import_deals(
    folder: Path, paths: Sequence[Path], columns: Mapping[str, str], offerings: bool = False
) -> str:
    """Add priced deals. `columns` gives the file's heading for any of our columns."""
    config = read_config(folder)
    schema = _schema(config, columns)
    lists = read_each(paths, lambda path: _read(path, schema, config, columns))
    done = []
    if offerings:
        priced = [one.offerings for one in lists]
        spans = [(rows["date"].min(), rows["date"].max()) for rows in priced]
        rows = pd.concat(priced).drop_duplicates(["date", "cik"], keep="last")
        done.append(add_offerings(folder, rows, spans, LONGEST_LULL))
    deals = pd.concat([one.ipos for one in lists], ignore_index=True)
    done.append(_add_ipos(folder, deals.groupby(["listing_date", "ticker"], as_index=False).last()))
    if config.calendar is None and any(one.american for one in lists):
        update_config(folder, calendar="XNYS")
    return "\n".join(done)


def _add_ipos(folder: Path, deals: pd.DataFrame) -> str:
    stated = deals.get("security_type", pd.Series(index=deals.index, dtype="str"))
    clues = deals.reindex(columns=["ticker", "company", "exchange", "offer_price", "offer_shares"])
    guessed = security_type(clues.astype({"company": "str", "exchange": "str"}))[stated.isna()]
    # A guess fills a blank, and never overrules the list or the folder.
    typed = deals.assign(security_type=stated.fillna(guessed))
    update_table(folder, "ipos", typed, keep=["security_type"])
    update_table(folder, "ipos", deals[stated.notna()])
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in guessed.value_counts().items())
    return f"ipos: {len(deals):,} rows" + (f"; security_type guessed: {kinds}" if kinds else "")


def _schema(config: MarketConfig, columns: Mapping[str, str]) -> Schema:
    schema = schema_for("ipos", config).adding(_FURTHER)
    if unknown := sorted(columns.keys() - schema.columns.keys()):
        raise InputError(
            f"--column: ipos has no column {unknown[0]}; a further one goes under features in "
            "market.yaml"
        )
    nasdaq = {
        name: replace(column, aliases=(*column.aliases, _NASDAQ[name]))
        for name, column in schema.columns.items()
        if name in _NASDAQ
    }
    return replace(schema, columns={**schema.columns, **nasdaq})


def _read(path: Path, schema: Schema, config: MarketConfig, columns: Mapping[str, str]) -> _List:
    headings = {*headings_of(schema), *_SCOOP, *map(simplify, columns.values())}
    sheet = _renamed(_priced_rows(read_sheet(path, headings, config.encoding)), columns)
    deals = check_rows(sheet, schema, config, "ipos").reported()
    if deals.empty:
        raise InputError(f"{path}: no priced deals below the header")
    if "first_close" in deals:
        gain = (deals["first_close"] / deals["offer_price"] - 1).round(6)
        deals["first_day_return"] = gain.where(deals["first_close"] > 0)
    # A deal set aside for sharing a ticker, or for one bad cell, still counts in its week.
    counted = check_rows(sheet, replace(schema, unique=False, whole_rows=False), config).rows
    american = "first_close" in deals or _NASDAQ["ticker"] in sheet.cells
    return _List(
        deals.drop(columns=list(_FURTHER), errors="ignore"), _as_offerings(counted), american
    )


def _priced_rows(sheet: Sheet) -> Sheet:
    """Leave out what the publishers put between the deals."""
    cells, headings = sheet.cells, list(map(simplify, sheet.cells.columns))
    if headings[: len(_SCOOP)] == _SCOOP:
        cells = cells.iloc[:, : len(_SCOOP)].set_axis(_SCOOP_MEANS, axis=1)
        dates = as_text(cells["listing_date"])
        cells = cells[dates.notna() & (dates != "Trade") & (dates != "Date")]  # years and headers
        cells = cells.assign(ticker=as_text(cells["ticker"]).str.upper())
    elif "dealstatus" in headings:
        cells = cells[as_text(cells.iloc[:, headings.index("dealstatus")]).str.lower() == "priced"]
    return replace(sheet, cells=cells)


def _renamed(sheet: Sheet, columns: Mapping[str, str]) -> Sheet:
    """Give the mapped columns our names, displacing any that already had them."""
    theirs = list(map(simplify, sheet.cells.columns))
    ours = {simplify(heading): name for name, heading in columns.items()}
    for heading in columns.values():
        if simplify(heading) not in theirs:
            raise InputError(f"{sheet.source}: no column {heading}, which --column names")
    displaced = set(map(simplify, columns))
    names = [
        ours.get(simple, "" if simple in displaced else heading)
        for heading, simple in zip(sheet.cells.columns, theirs, strict=True)
    ]
    return replace(sheet, cells=sheet.cells.set_axis(names, axis=1))


def _as_offerings(deals: pd.DataFrame) -> pd.DataFrame:
    if "deal_id" in deals:  # Nasdaq's starts with its number for the issuer
        deals = deals.assign(
            deal_id=deals["deal_id"].str.replace(r"^(\d{5,})-\d+$", r"\1", regex=True)
        )
    ids = deals.filter(["cik", "deal_id", "ticker"]).bfill(axis=1).iloc[:, 0]
    sizes = deals.filter(["company", "offer_price", "offer_shares"])
    return pd.DataFrame({"date": deals["listing_date"], "cik": ids}).join(sizes)
