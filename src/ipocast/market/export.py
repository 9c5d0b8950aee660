"""CSV that is safe to open in a spreadsheet."""

from pathlib import Path
from typing import IO

import pandas as pd

from ipocast.core.files import replacing

# A spreadsheet runs text that starts like this, unless an apostrophe comes first. Text that
# already has such apostrophes gets one more, so that reading can always take one off.
_FORMULA = r"('*[=+\-@\t\r])"
_NUMBER = r"-[\d.,]+(?:[eE][+-]?\d+)?%?"


def write_csv(frame: pd.DataFrame, target: Path | str | IO[str], separator: str = ",") -> None:
    """Write a table for people. A file is replaced in one step."""
    safe = frame.apply(_defuse) if len(frame) else frame
    safe = safe.set_axis(_defuse(frame.columns.to_series().astype("str")), axis=1)
    if isinstance(target, Path | str):
        with (
            replacing(Path(target)) as draft,
            draft.open("w", encoding="utf-8", newline="") as file,
        ):
            safe.to_csv(file, sep=separator, index=False, lineterminator="\n")
    else:
        safe.to_csv(target, sep=separator, index=False, lineterminator="\n")


def restore(text: pd.Series) -> pd.Series:
    """Undo what `write_csv` does to text."""
    return text.str.replace(f"^'{_FORMULA}", r"\1", regex=True)


def _defuse(column: pd.Series) -> pd.Series:
    if column.dtype.kind != "O":
        return column
    text = column.astype("str")
    return text.mask(text.str.match(_FORMULA) & ~text.str.fullmatch(_NUMBER), "'" + text)
