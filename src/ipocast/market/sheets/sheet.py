"""A table's cells, whatever file they came from."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import pandas as pd

from ipocast.market.schemas import simplify

MAX_ROWS = 10_000_000
MAX_CELLS = 100_000_000
MAX_COLUMNS = 1_000
HEADER_WITHIN = 100  # rows of titles and notes


@dataclass(frozen=True, eq=False)
class Sheet:
    """A file's cells under its own headings, indexed by row number as a spreadsheet shows it."""

    source: str
    cells: pd.DataFrame
    faults: dict[int, str] = field(default_factory=dict)  # rows that do not fit the header
    separator: str | None = None  # None unless the file is text
    preamble: str = ""  # the text above the header


def find_header(rows: Iterable[Sequence[Any]], headings: Collection[str]) -> tuple[int, int]:
    """The most headings found in one row, and the first such row."""
    # A cell that starts with a digit is data, and most are.
    found = [
        len(
            {
                simplify(cell) for cell in row[:MAX_COLUMNS] if not str(cell)[:1].isdigit()
            }.intersection(headings)
        )
        for row in islice(rows, HEADER_WITHIN)
    ] or [0]
    return max(found), found.index(max(found))


def numbered(frame: pd.DataFrame) -> pd.DataFrame:
    """Number the rows from 1. A named index, such as dates, becomes a column."""
    named = [name for name in frame.index.names if name is not None and name not in frame]
    frame = frame.reset_index(named) if named else frame
    return frame.set_axis(pd.RangeIndex(1, len(frame) + 1))
