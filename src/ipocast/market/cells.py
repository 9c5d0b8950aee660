"""From a sheet's cells to typed columns, with the fault of each row that has one."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ipocast.core.errors import InputError
from ipocast.market.config import MarketConfig
from ipocast.market.dates import EARLIEST, LATEST, parse_dates
from ipocast.market.numbers import kept_in_percent, looks_numeric, parse_numbers
from ipocast.market.schemas import Kind, Schema, simplify
from ipocast.market.sheets import Sheet

# No value, in a column of numbers or dates. In a column of text, `NA` is a ticker.
_BLANKS = ("na", "n/a", "n.a.", "#n/a", "nan", "nat", "<na>", "null", "none", "tbd", "tba")
_DASHES = (".", "-", "--", "\u2013", "\u2014", "$-", "\\n")
_FLAGS = {
    **dict.fromkeys(("1", "1.0", "true", "yes", "y", "t"), True),
    **dict.fromkeys(("0", "0.0", "false", "no", "n", "f"), False),
}
_INVISIBLE = "[\\x00-\\x08\\x1a\u200b\u200e\u200f\ufeff]"
_TEXT = ("text", "label", "id")
_NUMERIC = ("number", "price", "amount", "count", "fraction")
_EXPECTED = {
    "date": "a date",
    "flag": "true or false",
    "price": "a number above zero",
    "amount": "a number from zero up",
    "count": "a number from zero up",
}


@dataclass(frozen=True, eq=False)
class Typed:
    """Both are indexed by row number. A faulty cell is blank in `values`."""

    values: pd.DataFrame
    faults: pd.Series


def headings_of(schema: Schema) -> set[str]:
    return {
        simplify(heading)
        for name, column in schema.columns.items()
        for heading in (name, *column.aliases)
    }


def find_columns(sheet: Sheet, schema: Schema) -> dict[str, int]:
    """The position in the sheet of each of the schema's columns that it has."""
    headings = [simplify(heading) for heading in sheet.cells.columns]
    found = {}
    for name, column in schema.columns.items():
        heading = next((h for h in map(simplify, (name, *column.aliases)) if h in headings), None)
        if heading is not None:
            if headings.count(heading) > 1:
                raise InputError(f"{sheet.source}: two columns are named {name}; keep one")
            found[name] = headings.index(heading)
    needed = [name for name, column in schema.columns.items() if column.needs != "nothing"]
    if lacking := [name for name in needed if name not in found]:
        seen = ", ".join(map(str, sheet.cells.columns))[:200]
        raise InputError(f"{sheet.source}: no column {', '.join(lacking)}; the header has: {seen}")
    return found


def type_cells(sheet: Sheet, schema: Schema, config: MarketConfig) -> Typed:
    found = find_columns(sheet, schema)
    kinds = {name: schema.columns[name].kind for name in found}
    raw = pd.DataFrame(
        {name: _tidy(sheet.cells.iloc[:, at], kinds[name]) for name, at in found.items()}
    )
    raw = raw[raw.notna().any(axis=1) & ~_repeats_header(raw, sheet, found)]
    for name, kind in kinds.items():
        if kind == "feature":
            numeric = raw[name].dtype.kind == "f" or looks_numeric(_without_blanks(raw[name]))
            kinds[name] = "fraction" if numeric else "label"
    written = [name for name in raw if raw[name].dtype == "str"]
    raw = raw.assign(**{n: _without_blanks(raw[n]) for n in written if kinds[n] not in _TEXT})

    for name, at in found.items():
        if kinds[name] == "fraction" and not kept_in_percent(name):
            _refuse_bare_percentages(sheet.source, str(sheet.cells.columns[at]), raw[name])

    fitting = raw[~raw.index.isin(list(sheet.faults))]  # shifted cells are no evidence
    dates = parse_dates(
        fitting[[name for name in written if kinds[name] == "date"]],
        sheet.source,
        day_first=config.day_first,
        rhythm=schema.rhythm,
    )
    numbers = parse_numbers(
        fitting[[name for name in written if kinds[name] in _NUMERIC]],
        sheet.source,
        decimal_comma=config.decimal_comma,
        point_is_usual=sheet.separator in (",", None),
        counts=[name for name in written if kinds[name] == "count"],
        fractions=[name for name in written if kinds[name] == "fraction"],
    )
    parsed = raw.assign(**dates, **numbers)

    faults = {row: cause for row, cause in sheet.faults.items() if row in raw.index}
    values = {}
    for name, kind in kinds.items():
        values[name] = _finish(parsed[name], kind)
        blank = pd.isna(raw[name].array)
        expected = _EXPECTED.get(kind, "a number")
        for row in raw.index[pd.isna(values[name].array) & ~blank]:
            faults.setdefault(row, f"{name} {str(raw[name][row])[:40]!r} is not {expected}")
        if schema.columns[name].needs == "value":
            for row in raw.index[blank]:
                faults.setdefault(row, f"{name} is blank")
        if kind == "flag":
            values[name] = values[name].eq(True)
    causes = pd.Series(list(faults.values()), pd.Index(list(faults), dtype="int64"), "str")
    return Typed(pd.DataFrame(values, raw.index, copy=False), causes.sort_index())


def as_text(column: pd.Series) -> pd.Series:
    """Trimmed text, blank as NaN."""
    if column.dtype != "str":
        column = pd.Series(map(_as_shown, column), column.index, object).astype("str")
    # Full-width digits, split accents, unseen characters.
    if not pc.all(pc.ascii_is_printable(pa.array(column)), min_count=0).as_py():
        column = column.str.normalize("NFKC").str.replace(_INVISIBLE, "", regex=True)
    column = column.str.strip()
    return _blanked(column, column == "")


def _blanked(text: pd.Series, where: pd.Series) -> pd.Series:
    return text.mask(where) if where.any() else text  # masking nothing would still copy it


def _as_shown(cell: object) -> object:
    """A spreadsheet keeps the tickers 700 and TRUE as a float and a boolean."""
    if isinstance(cell, bool):
        return str(cell).upper()
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell


def _tidy(column: pd.Series, kind: Kind) -> pd.Series:
    """Keep a column that already has its type, and turn any other into text."""
    if kind == "date" and column.dtype.kind == "M":
        return pd.to_datetime(column).dt.tz_localize(None).dt.normalize()
    if kind in (*_NUMERIC, "feature") and column.dtype.kind in "iuf":
        return column if column.dtype == "float64" else column.astype("float64")
    return as_text(column)


def _without_blanks(text: pd.Series) -> pd.Series:
    return _blanked(text, text.str.lower().isin(_BLANKS + _DASHES))


def _refuse_bare_percentages(source: str, heading: str, cells: pd.Series) -> None:
    """Under `ROE (%)`, 0.5 is half a percent to a person, and a half to a spreadsheet."""
    if "%" in heading and len(bare := cells.dropna()[lambda c: ~c.astype("str").str.contains("%")]):
        raise InputError(
            f"{source}, row {bare.index[0]}: {bare.iloc[0]} under {heading!r} may be a percentage "
            "or a fraction; write % in each cell, or use fractions and take % off the heading"
        )


def _repeats_header(raw: pd.DataFrame, sheet: Sheet, found: dict[str, int]) -> NDArray[np.bool_]:
    """Files that were joined end to end have a header in the middle."""
    same = np.zeros(len(raw), dtype=int)
    for name, at in found.items():
        if raw[name].dtype == "str":
            same += raw[name].array == str(sheet.cells.columns[at]).strip()
    return same >= min(2, len(found))


def _finish(column: pd.Series, kind: Kind) -> pd.Series:
    """Blank what the kind does not allow."""
    if kind == "text":
        return column
    if kind == "label":
        return column.str.lower()
    if kind == "id":
        grouped = column.str.fullmatch(r"\d{1,3}(?:[,. ]\d{3})+")
        column = column.mask(grouped, column.str.replace("[,. ]", "", regex=True))
        return column.str.replace(r"^0*(\d+)(?:\.0)?$", r"\1", regex=True)
    if kind == "flag":
        return column.str.lower().map(_FLAGS)
    if kind == "date":
        inside = column.between(pd.Timestamp(EARLIEST), pd.Timestamp(LATEST))
        return column.where(inside).astype("datetime64[ns]")
    numbers = column.to_numpy(float)
    allowed = {"price": numbers > 0, "amount": numbers >= 0, "count": numbers >= 0}.get(kind, True)
    return pd.Series(np.where(np.isfinite(numbers) & allowed, numbers, np.nan), column.index)
