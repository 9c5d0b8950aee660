"""CSV, in any dialect."""

import csv
import io
import re
from collections.abc import Collection
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from ipocast.core.errors import InputError
from ipocast.market.export import restore
from ipocast.market.sheets.content import limit
from ipocast.market.sheets.sheet import (
    HEADER_WITHIN,
    MAX_CELLS,
    MAX_COLUMNS,
    MAX_ROWS,
    Sheet,
    find_header,
)

SEPARATORS = ",;\t|"


def read_delimited(path: Path, text: str, headings: Collection[str]) -> Sheet:
    if not text or text.isspace():
        raise InputError(f"{path}: the file is empty")
    if re.match(r"\s*<(!doctype|html|\?xml|head|body)", text, re.IGNORECASE):
        raise InputError(f"{path}: a web page, not a table; the download probably failed")
    lines = list(islice(io.StringIO(text[: 2**17 - 1], newline=""), HEADER_WITHIN))
    headers = {
        mark: find_header((_split(line, mark) for line in lines), headings) for mark in SEPARATORS
    }
    separator = max(headers, key=lambda mark: headers[mark][0])
    top = headers[separator][1]
    names = _split(lines[top], separator)
    limit(path, len(names), MAX_COLUMNS, "columns")
    preamble = "".join(lines[:top])
    body = text[len(preamble) + len(lines[top]) :]
    height = max(body.count("\n"), body.count("\r"))
    limit(path, height, MAX_ROWS, "rows")
    limit(path, height * len(names), MAX_CELLS, "cells")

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
