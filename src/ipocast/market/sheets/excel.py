"""Excel and ODS workbooks."""

import io
import re
import zipfile
import zlib
from collections.abc import Collection
from pathlib import Path

import pandas as pd

from ipocast.core.errors import InputError
from ipocast.market.sheets.content import limit, limit_unpacked
from ipocast.market.sheets.sheet import MAX_CELLS, find_header


def read_excel(path: Path, content: bytes, headings: Collection[str]) -> pd.DataFrame:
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
    headers = {name: find_header(rows, headings) for name, rows in sheets.items() if rows}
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
    limit_unpacked(path, sum(part.file_size for part in parts))
    shared = b"".join(archive.read(part) for part in parts if "sharedStrings" in part.filename)
    lengths = dict(enumerate(map(len, shared.split(b"<si>")[1:])))
    for part in parts:
        if "worksheets/" in part.filename:
            xml = archive.read(part)
            # A repeated text is stored once, and loaded for each cell.
            uses = re.findall(rb't="s"[^>]{0,99}><v>(\d{1,9})', xml)
            limit_unpacked(path, sum(lengths.get(int(n), 0) for n in uses))
            # A sheet is loaded as a full rectangle, so one far-off cell can take all the memory.
            letters = set(re.findall(rb' r="([A-Z]+)\d', xml))
            width = max((_column_number(name) for name in letters), default=0)
            height = max(map(int, re.findall(rb' r="[A-Z]+(\d{1,9})', xml)), default=0)
            limit(path, width * height, MAX_CELLS // 10, "cells in a sheet")


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters[:4])))
