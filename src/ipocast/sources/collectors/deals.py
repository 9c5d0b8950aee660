"""`ipos`, `upcoming` and `offerings` from the calendar."""

import pandas as pd

from ipocast.core.console import progress
from ipocast.market.calendar import sessions
from ipocast.sources.collectors import nasdaq
from ipocast.sources.collectors.offerings import first_day_needed, store_offerings
from ipocast.sources.collectors.run import CALENDAR, DAY, Run
from ipocast.sources.folder import update_table
from ipocast.sources.http import ServiceError
from ipocast.sources.kinds import security_type

RANGE = ["range_low", "range_high"]
SAME_DEAL = 7 * DAY  # one ticker's listings this close together are one listing
_DEAL = ["company", "exchange", "security_type", "offer_shares"]


def collect_deals(run: Run, *, with_offerings: bool) -> None:
    start = first_day_needed(run) if with_offerings else run.since
    this_month = run.today.to_period("M")
    wanted = pd.period_range(start, this_month + 1, freq="M")
    months = {}
    with run.client(nasdaq.service(run)) as client, progress("Calendar", len(wanted)) as advance:
        for month in wanted:
            try:
                months[month] = nasdaq.request_month(run, client, month)
            except ServiceError as error:
                run.lacks("deals", month, error, failed=True)
            advance()
    if not months:
        return
    for month in months:
        if month < this_month and months[month].priced.empty:
            run.lacks("deals", month, "the calendar shows none priced, which counts as zero")

    if this_month in months and this_month + 1 in months:  # half a snapshot would mislead
        _store_upcoming(run, pd.concat([months[this_month + n].upcoming for n in (0, 1)]))
    priced = pd.concat([month.priced for month in months.values()], ignore_index=True)
    for company in priced["company"][priced["date"].isna() | priced["deal_id"].isna()]:
        run.lacks("deals", company, "the calendar gives no date or no deal id")
    priced = priced[priced["date"] >= start].dropna(subset="deal_id")
    priced = priced.drop_duplicates("deal_id", keep="last")
    priced = priced.assign(
        offer_price=priced["range_low"].where(priced[RANGE].nunique(axis=1) == 1)
    )
    _store_ipos(run, priced.drop(columns=RANGE))

    if with_offerings and all(month in months for month in wanted[:-1]):
        # The first half of a deal's id is Nasdaq's number for the issuer.
        issuers = priced["deal_id"].str.replace(r"-.*", "", regex=True)
        rows = priced.assign(cik=issuers)[["date", "cik", "company", "offer_price", "offer_shares"]]
        store_offerings(run, rows, start, run.through)
    elif with_offerings:
        run.lacks("offerings", "this fetch", "a failed month would count as zero", failed=True)


def _store_upcoming(run: Run, deals: pd.DataFrame) -> None:
    deals = deals.dropna(subset="date").drop_duplicates("deal_id", keep="last")
    deals = deals.reset_index(drop=True).rename(columns={"date": "expected_date"})
    fixed_price = deals["range_low"].where(deals["range_low"] == deals["range_high"])
    kind = security_type(deals.assign(offer_price=fixed_price))
    columns = ["seen", "ticker", "expected_date", "deal_id", *_DEAL, *RANGE]
    update_table(run.folder, "upcoming", deals.assign(seen=run.today, security_type=kind)[columns])


def _store_ipos(run: Run, priced: pd.DataFrame) -> None:
    unfit = priced["ticker"].isna() | priced["offer_price"].isna()
    for company in priced["company"][unfit]:
        run.lacks("ipos", company, "the calendar gives no ticker or no offer price")
    if (ipos := priced[~unfit].sort_values("date", kind="stable")).empty:
        return
    days = sessions(CALENDAR, ipos["date"].min(), ipos["date"].max() + 14 * DAY)
    ipos = ipos.assign(
        listing_date=days[days.searchsorted(ipos["date"])], security_type=security_type(ipos)
    )
    ipos = _with_stored_dates(run, _with_ranges(run, ipos))
    columns = ["ticker", "listing_date", "offer_price", *_DEAL, "offer_value", *RANGE]
    twin = ipos.duplicated(["ticker", "listing_date"])
    for company in ipos["company"][twin]:
        run.lacks("ipos", company, "the calendar gives another deal the same ticker and date")
    rows = ipos[~twin].reindex(columns=columns)
    # What the folder says stands: its owner may have corrected it.
    update_table(run.folder, "ipos", rows, keep=columns)


def _with_ranges(run: Run, ipos: pd.DataFrame) -> pd.DataFrame:
    """Each deal's last range before it listed. The calendar drops it on pricing."""
    snapshots = run.stored("upcoming")
    if snapshots is None or not {"deal_id", *RANGE} <= set(snapshots):
        return ipos
    ranges = snapshots[["seen", "deal_id", *RANGE]].dropna()
    return pd.merge_asof(ipos, ranges, left_on="listing_date", right_on="seen", by="deal_id")


def _with_stored_dates(run: Run, ipos: pd.DataFrame) -> pd.DataFrame:
    """A listing whose date the bars or the owner have corrected is not a new listing."""
    if (stored := run.stored("ipos")) is None:
        return ipos
    stored = stored[["ticker"]].assign(on=stored["listing_date"], at=stored["offer_price"])
    both = pd.merge_asof(
        ipos,
        stored,
        left_on="listing_date",
        right_on="on",
        by="ticker",
        tolerance=SAME_DEAL,
        direction="nearest",
    )
    for ticker in both["ticker"][(both["at"] - both["offer_price"]).abs() > 0.005]:
        run.lacks("one offer price", ticker, "ipos and the calendar differ; that in ipos is kept")
    return both.assign(listing_date=both["on"].fillna(both["listing_date"]))
