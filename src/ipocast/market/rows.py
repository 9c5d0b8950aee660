"""Which rows of a table stand, and which are set aside."""

from dataclasses import dataclass

import pandas as pd

from ipocast.core.console import say
from ipocast.core.errors import InputError
from ipocast.market.cells import type_cells
from ipocast.market.config import MarketConfig
from ipocast.market.market import SET_ASIDE, nothing_set_aside
from ipocast.market.schemas import TABLES, Column, Schema
from ipocast.market.sheets import Sheet

# Beyond both of these, the fault is the file's and not a row's.
MAX_FAULTY_SHARE = 0.2
MAX_FAULTY_ROWS = 3
_SHOWN = 10
_BLANKED = "; read as blank"


@dataclass(frozen=True, eq=False)
class Checked:
    rows: pd.DataFrame
    set_aside: pd.DataFrame

    def reported(self) -> pd.DataFrame:
        """The rows that stand, after telling the user of the others."""
        report_set_aside(self.set_aside)
        return self.rows


def describe_set_aside(set_aside: pd.DataFrame) -> list[str]:
    """A line for each fault. Row 0 stands for a whole file."""
    return [
        f"{file}{f', row {row}' if row else ''}{f' ({ticker})' if ticker else ''}: {cause}"
        for file, row, ticker, cause in set_aside[["file", "row", "ticker", "cause"]].to_numpy()
    ]


def report_set_aside(set_aside: pd.DataFrame) -> None:
    for line in describe_set_aside(set_aside.head(_SHOWN)) if len(set_aside) else ():
        say(f"Set aside: {line}")
    if len(set_aside) > _SHOWN:
        say(f"Set aside: {len(set_aside) - _SHOWN:,} more rows")


def schema_for(table: str, config: MarketConfig) -> Schema:
    """A table's schema, with the further columns that `market.yaml` names."""
    if table not in ("ipos", "upcoming"):
        return TABLES[table]
    features = dict.fromkeys(config.features, Column("feature"))
    return TABLES[table].adding(features).adding(dict.fromkeys(config.exclude, Column("text")))


def check_rows(sheet: Sheet, schema: Schema, config: MarketConfig, table: str = "") -> Checked:
    """Type a sheet, set its faulty rows aside, drop repeats and sort by the key."""
    typed = type_cells(sheet, schema, config)
    values = typed.values
    impossible, key = _impossible(values), [name for name in schema.key if name in values]
    if typed.faults.empty and impossible.empty and "value" not in values:
        keys = pd.MultiIndex.from_frame(values[key])
        if keys.is_unique:
            return Checked(values.take(keys.argsort()).reset_index(drop=True), nothing_set_aside())
    faults = typed.faults.combine_first(impossible)
    needed = [name for name, column in schema.columns.items() if column.needs == "value"]
    stands = values.loc[faults.index, needed].notna().all(axis=1) & (not schema.whole_rows)
    faults = faults.mask(stands, faults + _BLANKED)
    rows = values.drop(faults.index[~stands])
    if "value" in rows:
        rows = rows.dropna(subset="value")  # a series' holidays

    shared = rows[rows.duplicated(key, keep=False)]
    repeats = shared.duplicated()
    rows = rows.drop(shared.index[repeats])
    if schema.unique:
        rivals = shared[~repeats][lambda rest: rest.duplicated(key, keep=False)].index
        cause = f"another row has the same {' and '.join(key)}, with other values"
        faults = faults.combine_first(pd.Series(cause, rivals, "str"))
        rows = rows.drop(rivals)

    tickers = values["ticker"][faults.index].fillna("") if "ticker" in values else ""
    set_aside = pd.DataFrame(
        {
            "table": table,
            "file": sheet.source,
            "row": faults.index,
            "ticker": tickers,
            "cause": faults,
        },
        faults.index,
    )
    set_aside = set_aside.astype(SET_ASIDE).sort_values("row", ignore_index=True)
    too_many = len(faults) > max(MAX_FAULTY_ROWS, MAX_FAULTY_SHARE * len(values))
    if len(faults) and (too_many or rows.empty):
        others = f" ({len(faults):,} of {len(values):,} rows are faulty)" * (len(faults) > 1)
        raise InputError(describe_set_aside(set_aside.head(1))[0].removesuffix(_BLANKED) + others)
    return Checked(rows.sort_values(key, kind="stable", ignore_index=True), set_aside)


def _impossible(values: pd.DataFrame) -> pd.Series:
    causes: dict[int, str] = {}
    for name in filter(values.__contains__, ("outcome_return", "first_day_return")):
        cause = f"{name} is below -1; returns are fractions, 0.25 for 25%"
        causes |= dict.fromkeys(values.index[values[name] < -1], cause)
    if "outcome_date" in values:
        early = values.index[values["outcome_date"] < values["listing_date"]]
        causes |= dict.fromkeys(early, "outcome_date is before listing")
    return pd.Series(list(causes.values()), pd.Index(list(causes), dtype="int64"), "str")
