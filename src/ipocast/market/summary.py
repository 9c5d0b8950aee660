"""What `ipocast check` says about a market."""

import pandas as pd

from ipocast.market.listings import matches
from ipocast.market.market import Market
from ipocast.market.months import first_months

_DATED_BY = {"ipos": "listing_date", "upcoming": "seen"}


def tables_read(market: Market) -> pd.DataFrame:
    rows = []
    for name, table in market.tables.items():
        dates = table.get(_DATED_BY.get(name, "date"), pd.Series()).dropna()
        span = (f"{dates.min():%Y-%m-%d}", f"{dates.max():%Y-%m-%d}") if len(dates) else ("", "")
        rows.append((name, len(table), int((market.set_aside["table"] == name).sum()), *span))
    return pd.DataFrame(rows, columns=["table", "rows", "set aside", "from", "to"])


def listing_status(market: Market) -> pd.DataFrame:
    """Each listing, with why it is `screened_out` or `unlabelled`, and whether it has prices."""
    listings = first_months(market).listings
    status = listings[["ticker", "listing_date", "screened_out", "unlabelled"]]
    if "outcome_return" in listings:
        reason = status["unlabelled"].replace("no bars", "no bars and no outcome_return")
        status = status.assign(unlabelled=reason.mask(listings["outcome_return"].notna(), ""))
    return status.assign(has_prices=listings["days_seen"] > 0)


def by_year(status: pd.DataFrame) -> pd.DataFrame:
    passes = status["screened_out"] == ""
    counts = pd.DataFrame(
        {
            "listings": 1,
            "pass the screen": passes,
            "of those, lack prices": passes & ~status["has_prices"],
            "labelled": passes & (status["unlabelled"] == ""),
        }
    )
    years = counts.groupby(status["listing_date"].dt.year.astype("str")).sum()
    years.loc["all"] = years.sum()
    return years.rename_axis("year").reset_index()


def by_reason(status: pd.DataFrame, column: str) -> pd.DataFrame:
    """How many listings have each reason, with a few of their tickers."""
    given = status[status[column] != ""]
    groups = given.groupby(column)["ticker"]
    examples = groups.agg(lambda tickers: " ".join(tickers.iloc[-3:]))
    reasons = pd.DataFrame({"listings": groups.size(), "such as": examples})
    reasons = reasons.sort_values("listings", ascending=False, kind="stable")
    return reasons.rename_axis("reason").reset_index()


def cautions(market: Market) -> list[str]:
    """What is allowed, but may not be what the folder's owner meant."""
    ipos = market.tables["ipos"]
    notes = [f"of ipos, only these columns are read: {', '.join(ipos.columns)}"]
    for column, values in market.config.exclude.items():
        unmatched = [value for value in values if not matches(ipos[column], value).any()]
        notes += [f"exclude names {column} {value}, which no listing has" for value in unmatched]
    if (bars := market.tables.get("bars")) is not None:
        if market.config.calendar is None:
            notes.append("without a calendar in market.yaml, a missing bar passes for a holiday")
        tickers = pd.Series(bars["ticker"].unique())
        if len(strays := tickers[~tickers.str.upper().isin(ipos["ticker"].str.upper())]):
            notes.append(
                f"{len(strays):,} tickers in bars, such as {strays.iloc[0]}, are not in ipos"
            )
    return notes
