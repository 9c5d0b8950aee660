"""Reading a market folder."""

from collections.abc import Collection
from pathlib import Path

import pandas as pd

from ipocast.core.errors import InputError
from ipocast.market.cells import headings_of
from ipocast.market.config import CONFIG_FILE, MarketConfig, read_config
from ipocast.market.market import SET_ASIDE, Market, nothing_set_aside
from ipocast.market.prices import read_vendor_file, ticker_for
from ipocast.market.rows import Checked, check_rows, describe_set_aside, schema_for
from ipocast.market.schemas import SET_ASIDE_FILE, TABLES
from ipocast.market.sheets import Sheet, numbered, read_sheet

SUFFIXES = (
    ".csv",
    ".csv.gz",
    ".tsv",
    ".tsv.gz",
    ".txt",
    ".parquet",
    ".xlsx",
    ".xlsm",
    ".xls",
    ".ods",
)


def read_market(path: Path | str, tables: Collection[str] | None = None) -> Market:
    """Read a folder's tables, or only those named. Faulty rows go to `set_aside`, unannounced."""
    folder = Path(path)
    if not folder.is_dir():
        raise InputError(f"{folder}: no such market folder")
    config = read_config(folder)
    files = {name: file for name in TABLES if (file := find_table(folder, name))}
    if "ipos" not in files and "offerings" not in files:
        raise InputError(
            f"{folder}: a market needs an ipos or an offerings table, such as ipos.csv"
        )
    read: dict[str, Checked] = {}
    for name, file in files.items():
        if tables is not None and name not in tables:
            continue
        if file.is_dir():
            ipos = read.get("ipos") or ("ipos" in files and _read(files["ipos"], "ipos", config))
            read[name] = _read_price_folder(file, ipos.rows["ticker"] if ipos else [], config)
        else:
            read[name] = _read(file, name, config)
    if "ipos" in read:
        for column in (*config.features, *config.exclude):
            if column not in read["ipos"].rows:
                raise InputError(f"{files['ipos']}: no column {column}, which {CONFIG_FILE} names")

    parts = [checked.set_aside for checked in read.values()]
    if (saved := folder / SET_ASIDE_FILE).exists():
        parts.insert(0, pd.read_parquet(saved)[lambda rows: rows["table"].isin(list(read))])
    set_aside = pd.concat([nothing_set_aside(), *parts], ignore_index=True)
    # Relative to the folder, so that the same market gives the same bytes wherever it is kept.
    set_aside["file"] = set_aside["file"].str.removeprefix(str(folder / "_")[:-1])
    return Market(config, {name: checked.rows for name, checked in read.items()}, set_aside)


def read_table(path: Path | str, table: str, config: MarketConfig) -> pd.DataFrame:
    """Read one file as the named table. Rows set aside are reported on standard error."""
    return _read(Path(path), table, config).reported()


def conform(
    frame: pd.DataFrame, table: str, config: MarketConfig, source: str, *, strict: bool = False
) -> pd.DataFrame:
    """Type and check a frame as `read_table` would. If `strict`, any faulty row is an error."""
    checked = check_rows(Sheet(source, numbered(frame)), schema_for(table, config), config, table)
    if strict and len(checked.set_aside):
        raise InputError(describe_set_aside(checked.set_aside)[0])
    return checked.reported()


def find_table(folder: Path, table: str) -> Path | None:
    """The file that holds a table, or for `bars` perhaps a folder."""
    names = {table + suffix for suffix in SUFFIXES}
    found = [
        path
        for path in (sorted(folder.iterdir()) if folder.is_dir() else [])
        if path.name.lower() in names or (path.name.lower() == table == "bars" and path.is_dir())
    ]
    if len(found) > 1:
        raise InputError(
            f"{folder}: both {found[0].name} and {found[1].name} hold {table}; keep one"
        )
    return found[0] if found else None


def files_in(folder: Path) -> list[Path]:
    """The files below a folder, less hidden ones and Excel's lock files."""
    return [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and not any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
    ]


def _read(path: Path, table: str, config: MarketConfig) -> Checked:
    schema = schema_for(table, config)
    return check_rows(read_sheet(path, headings_of(schema), config.encoding), schema, config, table)


def _read_price_folder(folder: Path, known: Collection[str], config: MarketConfig) -> Checked:
    """Each file is one listing's, so a bad file is set aside like a bad row."""
    frames, set_aside, known = [], [nothing_set_aside()], frozenset(known)
    for path in files_in(folder):
        try:
            checked, stated = read_vendor_file(path, config)
        except InputError as error:
            cause = str(error).removeprefix(str(path)).lstrip(":, ")
            fault = ["bars", str(path), 0, ticker_for(path, None, known), cause]
            set_aside.append(pd.DataFrame([fault], columns=list(SET_ASIDE)))
            continue
        ticker = ticker_for(path, stated, known)
        frames.append(checked.rows.assign(ticker=ticker))
        set_aside.append(checked.set_aside.assign(ticker=ticker))
    faults = pd.concat(set_aside, ignore_index=True)
    if not frames:
        raise InputError([*describe_set_aside(faults), f"{folder}: no price files"][0])
    joined = Sheet(str(folder), numbered(pd.concat(frames)))
    return Checked(check_rows(joined, TABLES["bars"], config).rows, faults)
