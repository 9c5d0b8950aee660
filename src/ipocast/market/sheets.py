"""From a file to its cells: CSV in any dialect, gzipped CSV, Excel or Parquet."""

import csv
import gzip
import io
import math
import re
import zipfile
import zlib
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from ipocast.core.errors import InputError
from ipocast.market.export import restore
from ipocast.market.schemas import simplify

MAX_BYTES = 512 * 2**20  # after decompression
MAX_ROWS = 10_000_000
MAX_CELLS = 100_000_000
MAX_COLUMNS = 1_000
HEADER_WITHIN = 100  # rows of titles and notes
SEPARATORS = ",;\t|"
# Given more code pages, the detector takes some UTF-8 for Korean, and a lone € for Baltic.
ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]


@dataclass(frozen=True, eq=False)
class Sheet:
    """A file's cells under its own headings, indexed by row number as a spreadsheet shows it."""

    source: str
    cells: pd.DataFrame
    faults: dict[int, str] = field(default_factory=dict)  # rows that do not fit the header
    separator: str | None = None  # None unless the file is text
    preamble: str = ""  # the text above the header


def read_sheet(path: Path, headings: Collection[str], encoding: str | None = None) -> Sheet:
    """Read a table, whose header is the row with the most of `headings` (simplified)."""
    content = read_bytes(path)
    if content.startswith(b"PAR1"):
        return Sheet(str(path), _parquet(path, content))
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return Sheet(str(path), _excel(path, content, headings))
    return _delimited(path, decode(content, path, encoding), headings)


def read_bytes(path: Path) -> bytes:
    """A file's content, unpacked if it is gzipped."""
    try:
        _limit(path, path.stat().st_size, MAX_BYTES, "bytes")
        content = path.read_bytes()
        if content.startswith(b"\x1f\x8b"):
            packed, parts, size = gzip.GzipFile(fileobj=io.BytesIO(content)), [], 0
            while part := packed.read(2**22):
                _limit(path, size := size + len(part), MAX_BYTES, "bytes once unpacked")
                parts.append(part)
            content = b"".join(parts)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path}: the gzip file is damaged or cut short") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    return content


def decode(content: bytes, source: object, encoding: str | None = None) -> str:
    from charset_normalizer import from_bytes

    candidates, mess = ([encoding], math.inf) if encoding else (ENCODINGS, 0.75)
    match = from_bytes(content, cp_isolation=candidates, threshold=mess).best()
    if match is None:
        raise InputError(
            f"{source}: not text in {encoding or 'Unicode or Windows-1252'}; "
            "save it as UTF-8, or set encoding in market.yaml"
        )
    return str(match)


def _limit(path: Path, size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise InputError(f"{path}: too large: the limit is {limit:,} {unit}")


def _header(rows: Iterable[Sequence[Any]], headings: Collection[str]) -> tuple[int, int]:
    """The most headings found in one row, and the first such row."""
    found = [
        len({simplify(cell) for cell in row[:MAX_COLUMNS]}.intersection(headings))
        for row in islice(rows, HEADER_WITHIN)
    ] or [0]
    return max(found), found.index(max(found))


def _parquet(path: Path, content: bytes) -> pd.DataFrame:
    try:
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(content))
        about = file.metadata
        _limit(path, about.num_rows, MAX_ROWS, "rows")
        _limit(path, about.num_rows * about.num_columns, MAX_CELLS, "cells")
        size = sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups))
        _limit(path, size, MAX_BYTES, "bytes once unpacked")
        _limit(path, _text_size(content, file.schema_arrow), MAX_BYTES, "bytes once unpacked")
        table = file.read()
        table.validate(full=True)
        return numbered(table.to_pandas())
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path}: the Parquet file is damaged: {error}") from error


def _text_size(content: bytes, schema: pa.Schema) -> int:
    """Parquet stores a repeated text once, so its own sizes understate it."""
    names = [c.name for c in schema if str(c.type).endswith(("string", "binary"))]
    file = pyarrow.parquet.ParquetFile(pa.BufferReader(content), read_dictionary=names)
    chunks = (chunk for column in file.read(names).columns for chunk in column.chunks)
    return sum(pc.binary_length(c.dictionary).take(c.indices).sum().as_py() or 0 for c in chunks)


def numbered(frame: pd.DataFrame) -> pd.DataFrame:
    """Number the rows from 1. A named index, such as dates, becomes a column."""
    named = [name for name in frame.index.names if name is not None and name not in frame]
    frame = frame.reset_index(named) if named else frame
    return frame.set_axis(pd.RangeIndex(1, len(frame) + 1))


def _excel(path: Path, content: bytes, headings: Collection[str]) -> pd.DataFrame:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if content.startswith(b"PK"):
            _limit_workbook(path, zipfile.ZipFile(io.BytesIO(content)))
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = {
            name: book.get_sheet_by_name(name).to_python(skip_empty_area=False)
            for name in book.sheet_names
        }
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"{path}: not a readable Excel workbook: {error}") from error
    headers = {name: _header(rows, headings) for name, rows in sheets.items() if rows}
    if not headers:
        raise InputError(f"{path}: the workbook is empty")
    best = max(found for found, _ in headers.values())
    name, *rivals = (name for name, (found, _) in headers.items() if found == best)
    if rivals and best:
        raise InputError(f"{path}: sheets {name} and {rivals[0]} both hold the table; keep one")
    rows, top = sheets[name], headers[name][1]
    index = pd.RangeIndex(top + 2, len(rows) + 1)
    cells = pd.DataFrame(rows[top + 1 :], index, list(map(str, rows[top])), dtype=object)
    return cells.mask(cells == "").infer_objects()


def _limit_workbook(path: Path, archive: zipfile.ZipFile) -> None:
    parts = archive.infolist()
    _limit(path, sum(part.file_size for part in parts), MAX_BYTES, "bytes once unpacked")
    shared = b"".join(archive.read(part) for part in parts if "sharedStrings" in part.filename)
    lengths = dict(enumerate(map(len, shared.split(b"<si>")[1:])))
    for part in parts:
        if "worksheets/" in part.filename:
            xml = archive.read(part)
            # A repeated text is stored once, and loaded for each cell.
            uses = re.findall(rb't="s"[^>]{0,99}><v>(\d{1,9})', xml)
            _limit(
                path, sum(lengths.get(int(n), 0) for n in uses), MAX_BYTES, "bytes once unpacked"
            )
            # A sheet is loaded as a full rectangle, so one far-off cell can take all the memory.
            letters = set(re.findall(rb' r="([A-Z]+)\d', xml))
            width = max((_column_number(name) for name in letters), default=0)
            height = max(map(int, re.findall(rb' r="[A-Z]+(\d{1,9})', xml)), default=0)
            _limit(path, width * height, MAX_CELLS // 10, "cells in a sheet")


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters[:4])))


def _delimited(path: Path, text: str, headings: Collection[str]) -> Sheet:
    if not text or text.isspace():
        raise InputError(f"{path}: the file is empty")
    if re.match(r"\s*<(!doctype|html|\?xml|head|body)", text, re.IGNORECASE):
        raise InputError(f"{path}: a web page, not a table; the download probably failed")
    lines = list(islice(io.StringIO(text[: 2**17 - 1], newline=""), HEADER_WITHIN))
    headers = {
        mark: _header((_split(line, mark) for line in lines), headings) for mark in SEPARATORS
    }
    separator = max(headers, key=lambda mark: headers[mark][0])
    top = headers[separator][1]
    names = _split(lines[top], separator)
    _limit(path, len(names), MAX_COLUMNS, "columns")
    preamble = "".join(lines[:top])
    body = text[len(preamble) + len(lines[top]) :]
    height = max(body.count("\n"), body.count("\r"))
    _limit(path, height, MAX_ROWS, "rows")
    _limit(path, height * len(names), MAX_CELLS, "cells")

    cells, faults = _rows(path, body, separator, len(names), first=top + 2)
    if len(cells) < height:
        _refuse_open_quotes(path, body, separator, first=top + 2)
    if f'{separator} "' in body or '="' in body:  # quotes after a space, and Excel's ="0700"
        cells = cells.apply(lambda text: text.str.replace(r'^(?: +|=)"(.*)"$', r"\1", regex=True))
    if "'" in body:
        cells = cells.apply(restore)
    return Sheet(str(path), cells.set_axis(names, axis=1), faults, separator, preamble)


def _split(line: str, separator: str) -> list[str]:
    return next(csv.reader([line.rstrip("\r\n")], delimiter=separator, skipinitialspace=True), [])


def _rows(
    path: Path, body: str, separator: str, width: int, first: int
) -> tuple[pd.DataFrame, dict[int, str]]:
    """Split the text below the header into rows numbered from `first`."""
    names = list(map(str, range(width)))
    ragged: dict[int, str] = {}

    def keep(row: Any) -> str:
        ragged[first + row.number - 1] = row.text
        return "skip"

    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader((body or "\n").encode()),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=keep,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
        split = {number: _split(text, separator) for number, text in ragged.items()}
    except (pa.ArrowException, csv.Error) as error:
        raise InputError(f"{path}: a row is too long, or a quotation mark is not closed") from error
    numbers = pd.RangeIndex(first, first + len(table) + len(ragged))
    cells = table.to_pandas().set_axis(numbers.difference(list(ragged)))
    if not ragged:
        return cells, {}
    faults = {
        number: f"{len(row)} cells under {width} headings; quote any value that has {separator!r}"
        for number, row in split.items()
        if "".join(row[width:]).strip()
    }
    # Some programs leave off a row's empty last cells. Only a file's very end can be cut short.
    if len(split.get(numbers[-1], names)) < width and not body.endswith(("\n", "\r")):
        faults[numbers[-1]] = "the row is cut short"
    padded = [(row + [""] * width)[:width] for row in split.values()]
    return pd.concat([cells, pd.DataFrame(padded, list(split), names, "str")]).sort_index(), faults


def _refuse_open_quotes(path: Path, body: str, separator: str, first: int) -> None:
    """A cell may span lines, but an open quote swallows the rows below it."""
    lines = io.StringIO(body, newline="")
    try:
        for _ in csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True):
            first += 1
    except csv.Error as error:
        raise InputError(f"{path}, row {first}: a quotation mark is not closed") from error
