"""What a market says of the weeks ahead, besides its past counts and its music."""

import numpy as np
import pandas as pd

from ipocast.core.model import CONTEXT, Array, Frame
from ipocast.issuance.weeks import distinct, friday, week_of
from ipocast.market.context import STALE_DAYS
from ipocast.market.market import Market

TREND, EARLIER_TREND, FEAR = (f"{CONTEXT}{n}" for n in ("trend", "earlier_trend", "fear"))
SCHEDULED, PENDING, AMENDED = (f"{CONTEXT}{n}" for n in ("scheduled", "pending", "amended"))
CLIMATE = (TREND, EARLIER_TREND, FEAR)
# These count deals, so a model reads them against the count that it would otherwise expect.
QUEUES = (SCHEDULED, PENDING, AMENDED)

USUAL_SESSIONS = 120
REGISTRATIONS, AMENDMENTS, ENDINGS = ("S-1", "F-1"), ("S-1/A", "F-1/A"), ("424B4", "RW")


def signals(market: Market, weeks: Array) -> dict[str, Array]:
    """Each signal at these consecutive weeks' Fridays, for the tables that the market has."""
    found, tables = {}, market.tables
    if "index" in tables:
        found[TREND] = _unusual(tables["index"], 1, weeks, "index")
        # A roadshow takes a week or two, so next week's deals set out in last week's market.
        found[EARLIER_TREND] = _unusual(tables["index"], 1, weeks - 1, "index")
    if "vix" in tables:
        found[FEAR] = _unusual(tables["vix"], 10, weeks, "vix")
    if "upcoming" in tables:
        found[SCHEDULED] = scheduled(tables["upcoming"], weeks)
    if "filings" in tables:
        found[PENDING] = waiting(tables["filings"], (*REGISTRATIONS, *AMENDMENTS), 13, weeks)
        found[AMENDED] = waiting(tables["filings"], AMENDMENTS, 2, weeks)
    return found


def _unusual(series: Frame, recent: int, weeks: Array, table: str) -> Array:
    """How far the log of the `recent` values lies above its half-year mean."""
    level = np.log(series.set_index("date")["value"])
    gap = level.rolling(recent).mean() - level.rolling(USUAL_SESSIONS, 20).mean()
    fresh = pd.Timedelta(days=STALE_DAYS[table])
    # Rounded, so that the rolling sums' error does not tie a value to long-past rows.
    found: Array = gap.reindex(friday(weeks), method="ffill", tolerance=fresh).round(9).to_numpy()
    return found


def scheduled(upcoming: Frame, weeks: Array) -> Array:
    """The deals last seen, in each week, as due in the next. Blank if nothing was seen."""
    names = upcoming.reindex(columns=["deal_id", "ticker", "company"]).astype("str")
    deal = names["deal_id"].fillna(names["ticker"]).fillna(names["company"])
    deal = deal.fillna(upcoming["expected_date"].astype("str"))
    seen = upcoming[["seen", "expected_date"]].assign(deal=deal, week=week_of(upcoming["seen"]))
    last = seen.drop_duplicates(["week", "deal"], keep="last")
    due = last[week_of(last["expected_date"]) == last["week"] + 1]
    return np.where(np.isin(weeks, seen["week"]), distinct(due["seen"], due["deal"], weeks), np.nan)


def waiting(filings: Frame, forms: tuple[str, ...], span: int, weeks: Array) -> Array:
    """Issuers who filed one of `forms` in the last `span` weeks, and have not priced or left.

    Blank where the table starts within those weeks, or has nothing from the last of them.
    """
    filed = week_of(filings["date"])
    rows = pd.DataFrame({"cik": filings["cik"], "week": filed})
    rows = rows.assign(ends=filings["form"].isin(ENDINGS))
    rows = rows[rows["ends"] | filings["form"].isin(forms)].sort_values(["week", "ends"])
    # A filing stands for `span` weeks, or until its issuer's next one takes over.
    until = np.fmin(rows["week"] + span, rows.groupby("cik")["week"].shift(-1))
    begun, over = (np.sort(edge[~rows["ends"]]) for edge in (rows["week"], until))
    counts = begun.searchsorted(weeks, "right") - over.searchsorted(weeks, "right")
    covered = np.isin(weeks, filed) & (weeks - span >= filed.min(initial=weeks[-1]))
    return np.where(covered, counts, np.nan)
