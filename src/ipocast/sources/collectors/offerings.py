"""Extending `offerings`, from either source."""

import pandas as pd

from ipocast.core.errors import InputError
from ipocast.market.reader import find_table, read_market
from ipocast.sources.collectors.run import DAY, Run
from ipocast.sources.offerings import add_offerings


def first_day_needed(run: Run) -> pd.Timestamp:
    """`since`, or earlier where starting there would leave a gap in the weekly counts."""
    if find_table(run.folder, "offerings") is None:
        return run.since
    covered = read_market(run.folder, ["offerings"]).offerings_through
    return run.since if covered is None else min(run.since, covered + DAY)


def store_offerings(run: Run, rows: pd.DataFrame, start: pd.Timestamp, end: pd.Timestamp) -> None:
    """Add every offering from `start` to `end`."""
    try:
        rows = rows[rows["date"].between(start, end)]
        add_offerings(run.folder, rows, [(start, end)], pd.DateOffset(days=1))
    except InputError as error:
        run.lacks("offerings", "this fetch", error, failed=True)
