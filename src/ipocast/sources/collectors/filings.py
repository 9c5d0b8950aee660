"""`filings`, and on request `offerings`, from EDGAR's quarterly indexes."""

from functools import partial

import pandas as pd

from ipocast.core.console import progress
from ipocast.core.errors import InputError
from ipocast.market.sheets.content import unpacked
from ipocast.sources.collectors.offerings import first_day_needed, store_offerings
from ipocast.sources.collectors.run import DAY, Run
from ipocast.sources.edgar import FORMS, parse_index
from ipocast.sources.folder import update_table
from ipocast.sources.http import NotFoundError, Service, ServiceError, ThrottledError, check_status

LONGEST_QUIET = 5 * DAY  # a long weekend, and the night that an index takes to build


def check_reply(status: int, body: bytes) -> None:
    """EDGAR says 403 for throttling, for a missing file and for a refusal."""
    if status in (200, 403):
        page = unpacked(body, "the reply")[:5000] if status == 403 else body[:5000]
        if b"Request Rate Threshold Exceeded" in page or (status == 403 and not page):
            raise ThrottledError
        if status == 403 and (b"<Code>AccessDenied" in page or b"<Code>NoSuchKey" in page):
            raise NotFoundError("no such index")
    check_status(status, body)


def service(run: Run) -> Service:
    return Service(
        "EDGAR",
        str(run.settings.edgar_url),
        seconds=0.2,
        cooldown=620,
        headers={"User-Agent": f"ipocast {run.settings.contact}"},
        check=check_reply,
    )


def collect_filings(run: Run, *, with_offerings: bool) -> None:
    start = first_day_needed(run) if with_offerings else run.since
    if (stored := run.stored("filings")) is not None:
        start = min(start, stored["date"].max())
    quarters = pd.period_range(start, run.through, freq="Q")
    parts, failed = [], False
    with run.client(service(run)) as client, progress("Filings", len(quarters)) as advance:
        for quarter in quarters:
            path = f"/Archives/edgar/full-index/{quarter.year}/QTR{quarter.quarter}/master.gz"
            parse = partial(_parse_quarter, quarter=quarter, through=run.through)
            try:
                parts.append(client.get(path, parse, edition=run.edition(quarter)))
            except ServiceError as error:
                too_new = run.through < quarter.start_time + LONGEST_QUIET
                if too_new and isinstance(error, NotFoundError):
                    run.lacks("filings", quarter, "its index is not built yet")
                else:
                    run.lacks("filings", quarter, error, failed=True)
                    failed = True
            advance()
    # A quarter left out would read as one in which nobody filed, so it is all or nothing.
    if failed or not parts:
        return
    filings = pd.concat([rows for rows, _ in parts], ignore_index=True)
    covered = min(parts[-1][1], run.through)
    filings = filings[filings["date"].between(start, covered)]
    update_table(run.folder, "filings", filings[["date", "cik", "form"]])
    if with_offerings and start <= covered:
        final = filings[filings["form"] == "424B4"].drop_duplicates(["date", "cik"])
        store_offerings(run, final[["date", "cik", "company"]], start, covered)


def _parse_quarter(
    content: bytes, quarter: pd.Period, through: pd.Timestamp
) -> tuple[pd.DataFrame, pd.Timestamp]:
    """The filings that bear on IPOs, and the last day that the index covers."""
    index = parse_index(content, "the reply")
    last = quarter.start_time - DAY if index.empty else index["date"].max()
    if last + LONGEST_QUIET < min(quarter.end_time.normalize(), through):
        raise InputError("the index stops short of the quarter's last days")
    return index[index["form"].isin(FORMS)], last
