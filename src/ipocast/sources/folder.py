"""Adding to a market folder without harming what its owner keeps there."""

import codecs
import gzip
import io
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

import pandas as pd
import yaml
from filelock import FileLock

from ipocast.core.errors import InputError
from ipocast.core.files import replacing
from ipocast.core.params import read_yaml
from ipocast.market.cells import as_text, find_columns, headings_of, type_cells
from ipocast.market.config import CONFIG_FILE, MarketConfig, read_config
from ipocast.market.export import write_csv
from ipocast.market.reader import conform, find_table
from ipocast.market.schemas import TABLES, Schema, simplify
from ipocast.market.sheets import Sheet, read_bytes, read_sheet

LOCK_FILE = ".update.lock"

Spelling: TypeAlias = Callable[[pd.Series], pd.Series]


def update_table(
    folder: Path,
    table: str,
    rows: pd.DataFrame,
    *,
    replace: Callable[[pd.DataFrame], pd.Series] | None = None,
    keep: Collection[str] = (),
) -> None:
    """Merge `rows` into a table by its key, creating `TABLE.csv` if there is none.

    A new value overwrites an old one, except in the columns named in `keep`; a blank never does.
    `replace` is given the old rows, typed, and marks those that `rows` supersedes, such as one
    period's. They go if `rows` lacks their key, and otherwise take its blanks too.
    """
    if rows.empty and replace is None:
        return
    with _locked(folder):
        config, schema = read_config(folder), TABLES[table]
        existing = find_table(folder, table)
        if existing is None and rows.empty:
            return
        path = existing or folder / f"{table}.csv"
        new = _typed(rows, table, config)
        sheet = _editable(path, schema, config) if existing else Sheet(str(path), new[:0], {}, ",")
        typed = type_cells(sheet, schema, config).values
        stale = typed.index[replace(typed)] if replace else typed.index[:0]
        spell = _spelling(sheet, schema, typed, config)
        merged = _merge(sheet, typed, new, schema, stale, keep, spell)
        _save(path, merged, sheet, config)


def update_config(folder: Path, **settings: object) -> None:
    """Set keys of `market.yaml` that take one line, leaving its other lines as they are."""
    path = folder / CONFIG_FILE
    with _locked(folder):
        read_config(folder)
        wanted = {**(read_yaml(path) if path.exists() else {}), **settings}
        text = path.read_text("utf-8-sig", "replace") if path.exists() else ""
        for key, value in settings.items():
            line = yaml.safe_dump({key: value})
            text, found = re.subn(rf"(?m)^{key}\s*:.*\n?", line.replace("\\", r"\\"), text)
            text += "" if found else "\n" * (text[-1:] not in "\n") + line
        try:
            faithful = yaml.safe_load(text) == wanted
        except yaml.YAMLError:
            faithful = False
        _write(path, (text if faithful else yaml.safe_dump(wanted, sort_keys=False)).encode())


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / LOCK_FILE):
        yield


def _typed(rows: pd.DataFrame, table: str, config: MarketConfig) -> pd.DataFrame:
    """Checked rows, with any further columns that they bring."""
    schema = TABLES[table]
    if rows.empty:
        return pd.DataFrame(columns=[n for n, c in schema.columns.items() if c.needs != "nothing"])
    rows = rows.reset_index(drop=True)
    conform(rows, table, config, f"new {table}", strict=True)
    values = type_cells(Sheet(table, rows), schema, config).values
    others = rows.loc[values.index, ~rows.columns.map(simplify).isin(headings_of(schema))]
    return values.join(others).drop_duplicates()


def _editable(path: Path, schema: Schema, config: MarketConfig) -> Sheet:
    if path.is_dir():
        raise InputError(
            f"{path}: a folder of price files cannot be updated; move it out of the market, "
            "and add it back with `ipocast import prices`"
        )
    sheet = read_sheet(path, headings_of(schema), config.encoding)
    if sheet.separator is None and path.suffix.lower() != ".parquet":
        raise InputError(f"{path}: updating would lose the workbook's formulas; save it as CSV")
    if sheet.faults:
        row, cause = min(sheet.faults.items())
        raise InputError(f"{path}, row {row}: {cause}; mend it before the table is updated")
    return sheet


def _merge(
    sheet: Sheet,
    typed: pd.DataFrame,
    new: pd.DataFrame,
    schema: Schema,
    stale: pd.Index,
    keep: Collection[str],
    spell: Spelling,
) -> pd.DataFrame:
    """The file's cells with the new rows worked in, in key order, under the file's headings."""
    headings = list(sheet.cells.columns)
    position = find_columns(sheet, schema)
    for name in new.columns.difference(list(position), sort=False):
        if simplify(name) not in map(simplify, headings):
            headings.append(name)
        position[name] = list(map(simplify, headings)).index(simplify(name))
    old = _old_cells(sheet, typed, position, spell).reindex(columns=range(len(headings)))

    key = [name for name in schema.key if name in new and name in typed]
    if "date" in key and "listing_date" in key:  # a bar need not name its listing
        key.remove("listing_date")
    new = new.set_axis(_match(typed[key], new[key], after=max(old.index, default=0)))
    merged = old.reindex(old.index.difference(stale).union(new.index))
    for name in new:
        before, after = merged[position[name]], spell(new[name]).reindex(merged.index)
        if name in keep:
            merged[position[name]] = _first(before, after)
        else:
            merged[position[name]] = _first(after, before.mask(before.index.isin(stale)))
    keys = new.filter(schema.key).combine_first(typed.filter(schema.key)).reindex(merged.index)
    order = keys.sort_values([name for name in schema.key if name in keys], kind="stable").index
    return merged.loc[order].set_axis(headings, axis=1)


def _first(preferred: pd.Series, other: pd.Series) -> pd.Series:
    if preferred.isna().all() or other.isna().all():  # a blank column has no type to respect
        return other if preferred.isna().all() else preferred
    return preferred.combine_first(other)


def _match(old: pd.DataFrame, new: pd.DataFrame, after: int) -> pd.Index:
    """The number of the old row that each new one updates, or a fresh number."""

    def counted(keys: pd.DataFrame) -> pd.DataFrame:
        return keys.assign(nth=keys.groupby(list(keys), dropna=False).cumcount())

    rows = counted(new.astype(old.dtypes)).merge(counted(old).assign(row=old.index), how="left")[
        "row"
    ]
    return pd.Index(rows.fillna(after + rows.isna().cumsum()).astype("int64"))


def _spelling(sheet: Sheet, schema: Schema, typed: pd.DataFrame, config: MarketConfig) -> Spelling:
    """How to write values in this file: ISO dates, and its own decimal mark."""
    if sheet.separator is None:
        return lambda column: column
    numbers = [
        at for name, at in find_columns(sheet, schema).items() if typed[name].dtype.kind == "f"
    ]
    comma = any(
        as_text(sheet.cells.iloc[:, at]).str.contains(r",\d\d?\D*$").any() for at in numbers
    )

    def spell(column: pd.Series) -> pd.Series:
        if column.dtype.kind == "M":
            return column.dt.strftime("%Y-%m-%d").astype("str")
        text = column.astype("str")
        if column.dtype.kind != "f":
            return text
        text = text.str.removesuffix(".0")
        if comma or config.decimal_comma or sheet.separator != ",":
            # A fourth decimal keeps 1.234 from being read as a thousand and more.
            text = text.mask(text.str.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}"), text + "0")
        return text.str.replace(".", ",") if comma else text

    return spell


def _old_cells(
    sheet: Sheet, typed: pd.DataFrame, position: dict[str, int], spell: Spelling
) -> pd.DataFrame:
    """The file's cells by position, with dates and numbers spelled as the new ones will be."""
    old = sheet.cells.set_axis(range(sheet.cells.shape[1]), axis=1)
    if sheet.separator is not None:
        old = old.astype("str").replace("", None).dropna(how="all")
    for name in typed:
        cells, values = old[position[name]], typed[name].reindex(old.index)
        if sheet.separator is None:
            if cells.dtype != values.dtype:
                if (lost := as_text(cells).notna() & values.isna()).any():
                    raise InputError(f"{sheet.source}, row {lost.idxmax()}: mend {name} first")
                old[position[name]] = values
        elif values.dtype.kind in "fM":  # a cell that could not be read stays as it was
            old[position[name]] = _first(spell(values), cells)
    return old


def _save(path: Path, frame: pd.DataFrame, sheet: Sheet, config: MarketConfig) -> None:
    if sheet.separator is None:
        _write(path, frame.to_parquet(index=False))
        return
    text = io.StringIO()
    write_csv(frame, text, sheet.separator)
    marked = path.exists() and read_bytes(path).startswith(codecs.BOM_UTF8)
    encoding = "utf-8-sig" if marked else config.encoding or "utf-8"
    try:
        content = (sheet.preamble + text.getvalue()).encode(encoding)
    except UnicodeEncodeError as error:
        raise InputError(f"{path}: the new rows cannot be written in {encoding}") from error
    _write(path, gzip.compress(content, 6, mtime=0) if path.suffix.lower() == ".gz" else content)


def _write(path: Path, content: bytes) -> None:
    for draft in path.parent.glob(f".[0-9]*.{path.name}"):  # left by a writer that was killed
        draft.unlink()
    if not (path.exists() and path.read_bytes() == content):
        with replacing(path) as draft:
            draft.write_bytes(content)
