"""Adding a period to `offerings`, which must have no gap: a missing week would count as zero."""

from pathlib import Path

import pandas as pd

from ipocast.core.errors import InputError
from ipocast.market.reader import find_table, read_market
from ipocast.sources.folder import update_config, update_table

Span = tuple[pd.Timestamp, pd.Timestamp]


def add_offerings(folder: Path, rows: pd.DataFrame, spans: list[Span], slack: pd.DateOffset) -> str:
    """Add the deals of the days in `spans`. Each must start within `slack` of the one before."""
    market = read_market(folder, ["offerings"]) if find_table(folder, "offerings") else None
    if market and market.offerings_through and len(old := market.tables["offerings"]):
        _refuse_double_counts(folder, old, rows, spans)
        spans = [*spans, (old["date"].min(), market.offerings_through)]
    through = min(spans)[1]
    for start, end in sorted(spans):
        if start > through + slack:
            raise InputError(
                f"nothing covers the days between {through:%Y-%m-%d} and {start:%Y-%m-%d}, which "
                "would count as having no offerings; import the files for them too"
            )
        through = max(through, end)
    update_table(folder, "offerings", rows)
    update_config(folder, offerings_through=through.date())
    return f"offerings: {len(rows):,} rows, now complete through {through:%Y-%m-%d}"


def _refuse_double_counts(
    folder: Path, old: pd.DataFrame, new: pd.DataFrame, spans: list[Span]
) -> None:
    for start, end in spans:
        issuers = old["cik"][old["date"].between(start, end)]
        if (~issuers.isin(new["cik"])).mean() > 0.5:
            raise InputError(
                f"{folder}: offerings already covers {start:%Y-%m-%d} to {end:%Y-%m-%d} from "
                "another source, so deals would count twice; use one source for each period"
            )
