"""EDGAR's indexes, into `filings` and, on request, `offerings`."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from pandas.tseries.holiday import USFederalHolidayCalendar

from ipocast.core.errors import InputError
from ipocast.market.sheets import read_bytes
from ipocast.sources.edgar import FORMS, parse_index
from ipocast.sources.folder import update_table
from ipocast.sources.importers.batch import read_each
from ipocast.sources.offerings import Span, add_offerings


def import_edgar(folder: Path, paths: Sequence[Path], offerings: bool = False) -> str:
    """Add the forms of an offering's life. With `offerings`, count each 424B4 as a priced deal."""
    indexes = read_each(paths, _read)
    filings = pd.concat([rows for rows, _ in indexes], ignore_index=True)
    filings = filings.drop_duplicates(["date", "cik", "form"])
    done = [f"filings: {len(filings):,} rows"]
    if offerings:
        spans = [span for _, span in indexes]
        # A daily index can list a few older filings, and does not cover their days.
        inside = pd.concat([rows[rows["date"].between(*span)] for rows, span in indexes])
        priced = inside[inside["form"] == "424B4"].drop_duplicates(["date", "cik"])
        working_day = pd.offsets.CustomBusinessDay(calendar=USFederalHolidayCalendar())
        done.append(add_offerings(folder, priced.drop(columns="form"), spans, working_day))
    update_table(folder, "filings", filings[["date", "cik", "form"]])
    return "\n".join(done)


def _read(path: Path) -> tuple[pd.DataFrame, Span]:
    """An index's relevant filings, and the days that it covers."""
    content = read_bytes(path)
    filings = parse_index(content, str(path))
    if filings.empty:
        raise InputError(f"{path}: the index lists no filings, so its days are unknown")
    last = filings["date"].max()
    first = last if b"Daily Index" in content[:200] else last.to_period("Q").start_time
    return filings[filings["form"].isin(FORMS)], (first, last)
