"""A vendor's price file for one ticker."""

import re
from collections.abc import Collection
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import pandas as pd

from ipocast.core.errors import InputError
from ipocast.market.cells import as_text, headings_of
from ipocast.market.config import MarketConfig
from ipocast.market.rows import Checked, check_rows
from ipocast.market.schemas import PRICES
from ipocast.market.sheets import read_sheet

_SUFFIX = r"(?i)(\.us)?(\.(csv|tsv|txt|gz|parquet|xlsx|xlsm|xls|ods))*$"


def read_vendor_file(path: Path, config: MarketConfig) -> tuple[Checked, str | None]:
    """The file's unadjusted bars in date order, and the ticker if the file states one."""
    sheet = read_sheet(path, headings_of(PRICES), config.encoding)
    cells, stated = sheet.cells, []
    # yfinance writes two more header rows: the ticker, then "Date" over empty cells.
    labels = as_text(cells.iloc[:2, 0]).str.lower() if cells.size else pd.Series()
    for row in labels.index[labels == "ticker"]:
        stated += list(as_text(cells.loc[row].iloc[1:]).dropna())
    sheet = replace(sheet, cells=cells.drop(labels.index[labels.isin(["ticker", "date"])]))
    _refuse_several(path, stated)
    checked = check_rows(sheet, PRICES, config, "bars")
    if checked.rows.empty:
        raise InputError(f"{path}: no bars below the header")
    stated += list(checked.rows.get("ticker", pd.Series()).dropna().unique())
    _refuse_several(path, stated)
    rows = checked.rows.drop(columns="ticker", errors="ignore")
    return replace(checked, rows=rows), re.sub(_SUFFIX, "", stated[0]) if stated else None


def _refuse_several(path: Path, stated: list[str]) -> None:
    if len(tickers := sorted(set(stated))) > 1:
        raise InputError(f"{path}: holds several tickers ({', '.join(tickers[:3])}); expected one")


def ticker_for(path: Path, stated: str | None, known: Collection[str]) -> str:
    """Whose prices a file holds: by its content, or by a known ticker in its name."""
    stem = re.sub(_SUFFIX, "", path.name)
    spelling = _spellings(frozenset(known))
    for name in (stated, stem):
        if name and name.upper() in spelling:
            return spelling[name.upper()]
    if stated:
        return stated.upper()
    # Only capitals count within a longer name, as "daily" or "data" may be tickers too.
    named = {word for word in re.split(r"[_\s()]+", stem) if word in spelling}
    return spelling[named.pop()] if len(named) == 1 else stem.upper()


# Kept, as a folder asks about the same tickers for each of its files.
@lru_cache(maxsize=1)
def _spellings(tickers: frozenset[str]) -> dict[str, str]:
    return {ticker.upper(): ticker for ticker in sorted(tickers)}
