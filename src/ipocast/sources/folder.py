"""Adding to a market folder without harming what its owner keeps there."""

import codecs
import gzip
import io
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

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
        merged = _merge(sheet, typed, new, schema, stale, keep)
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
    for row, cause in sheet.faults.items():
        raise InputError(f"{path}, row {row}: {cause}; mend it before the table is updated")
    return sheet


def _merge(
    sheet: Sheet,
    typed: pd.DataFrame,
    new: pd.DataFrame,
    schema: Schema,
    stale: pd.Index,
    keep: Collection[str],
) -> pd.DataFrame:
    """The file's cells with the new rows worked in, in key order, under the file's headings."""
    headings = list(sheet.cells.columns)
    found = find_columns(sheet, schema) if len(sheet.cells) else {}
    simple = list(map(simplify, headings))
    for name in new.columns.difference(list(found), sort=False):
        if simplify(name) not in simple:
            headings.append(name)
            simple.append(simplify(name))
        found[name] = simple.index(simplify(name))

    old, spell = _respelled(sheet, typed, found)
    given = pd.DataFrame({found[name]: spell(new[name]) for name in new})
    # A bar is the same bar whether or not it names its listing.
    key = [
        n
        for n in schema.key
        if n in new and n in typed and (n != "listing_date" or "date" not in new)
    ]
    targets = _match(
        typed[key], new[key].astype(typed[key].dtypes), after=max(old.index, default=0)
    )
    given, new = given.set_axis(targets), new.set_axis(targets)

    old = old.drop(stale.difference(targets)).reindex(columns=range(len(headings)))
    merged = old.reindex(old.index.union(targets))
    for name in new:
        before, after = merged[found[name]], given[found[name]].reindex(merged.index)
        before = before.mask(before.index.isin(stale) & (name not in keep))
        merged[found[name]] = _first(before, after) if name in keep else _first(after, before)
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

    rows = counted(new).merge(counted(old).assign(row=old.index), how="left")["row"]
    return pd.Index(rows.fillna(after + rows.isna().cumsum()).astype("int64"))


def _respelled(
    sheet: Sheet, typed: pd.DataFrame, found: dict[str, int]
) -> tuple[pd.DataFrame, Callable[[pd.Series], pd.Series]]:
    """The old cells by position, and how to spell new values so that both read back alike."""
    old = sheet.cells.set_axis(range(sheet.cells.shape[1]), axis=1)
    parsed = [name for name in typed if typed[name].dtype.kind in "fMb"]
    if sheet.separator is None:
        for name in typed:
            lost = as_text(old[found[name]]).notna() & typed[name].reindex(old.index).isna()
            if old[found[name]].dtype != typed[name].dtype and lost.any():
                raise InputError(f"{sheet.source}, row {lost.idxmax()}: mend {name} first")
            if old[found[name]].dtype != typed[name].dtype:
                old[found[name]] = typed[name]
        return old, lambda column: column

    old = old.apply(as_text).dropna(how="all") if len(old) else old.astype("str")
    numbers = [found[name] for name in parsed if typed[name].dtype.kind == "f"]
    comma = any(old[at].str.contains(r",\d\d?\D*$").any() for at in numbers)

    def spell(column: pd.Series) -> pd.Series:
        if column.dtype.kind == "M":
            return column.dt.strftime("%Y-%m-%d").astype("str")
        text = column.astype("str")
        if column.dtype.kind != "f":
            return text
        text = text.str.removesuffix(".0")
        # A fourth decimal keeps 1.234 from being read as a thousand and more.
        text = text.mask(text.str.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}"), text + "0")
        return text.str.replace(".", ",") if comma else text

    for name in parsed:
        if typed[name].dtype.kind != "b":  # a cell that could not be read stays as it was
            old[found[name]] = _first(spell(typed[name]).reindex(old.index), old[found[name]])
    return old, spell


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
