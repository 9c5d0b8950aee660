"""A market's listings as the peak task's examples."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ipocast.core.model import CONTEXT, Array, Frame, columns
from ipocast.market.listings import Reasons
from ipocast.market.market import Market
from ipocast.market.months import WEEK, WINDOW, Months, months_of
from ipocast.market.terms import deal_terms
from ipocast.peak.features import prospectus, week_one
from ipocast.peak.labels import labels, later_path

# Two vendors' bars for one listing agree this closely.
SAME_PRICE = 0.01


def peak_examples(market: Market) -> Frame:
    months = months_of(market)
    listings, terms = months.listings, deal_terms(months.listings)
    facts = about(months, market, WEEK) | {"has_context": terms["offer_value"].notna()}
    # Blank rows make blank features, and NumPy would remark on each.
    with np.errstate(all="ignore"):
        declared = listings.reindex(columns=market.config.features)
        seen = week_one(months) | prospectus(terms, declared)
        outcomes = known(facts, labels(months, WEEK) | later_path(months))
    return pd.DataFrame(facts | seen | outcomes)


def about(months: Months, market: Market, day: int) -> dict[str, Any]:
    """The columns that the pipeline reads, for a forecast made after a day's close."""
    listings = months.listings
    problems, seen = Reasons(listings.index), listings["days_seen"].to_numpy()
    problems.add(listings["unusable"] != "", "{}", listings["unusable"])
    problems.add(seen < day, f"it has {{}} of the {day} days needed", seen)
    labelled = (listings["unlabelled"] == "").to_numpy() & (problems.given == "")
    return {
        **listings.filter(["ticker", "listing_date", "offer_price", "window_days", "holdout"]),
        "day": day,
        "dated": listings["listing_date"],
        "as_of": months.dates[:, day - 1],
        "known_at": listings["window_end"].where(labelled),
        "open": ~labelled
        & listings["listing_date"].between(market.through - WINDOW, market.through, "right"),
        "excluded": listings["screened_out"],
        "problem": problems.first,
        "unlabelled": listings["unlabelled"],
        "deal_size": deal_terms(listings)["offer_value"],
    }


def known(facts: dict[str, Any], outcomes: dict[str, Array]) -> dict[str, Array]:
    """The outcomes, blank where the month is not labelled."""
    labelled = facts["known_at"].notna().to_numpy()
    return {name: np.where(labelled, values, np.nan) for name, values in outcomes.items()}


def bars_so_far(months: Months, day: int) -> list[list[list[float]]]:
    """Each listing's open, high, low and close up to a day, to be drawn."""
    bars = np.stack([months.open, months.high, months.low, months.close], axis=-1)[:, :day]
    listed: list[list[list[float]]] = bars.tolist()
    return listed


def with_known_terms(examples: Frame, market: Market) -> Frame:
    """Give a bare price file its prospectus, if the market holds the very same listing.

    Such a file may name no ticker, so the listing is known by its date, offer price and week one.
    """
    bare = examples[~examples["has_context"]]
    if bare.empty or not {"ipos", "bars"} <= set(market.tables):
        return examples
    ipos, bars = market.tables["ipos"], market.tables["bars"]
    ipos = ipos[
        ipos["listing_date"].isin(bare["listing_date"])
        & ipos["offer_price"].isin(bare["offer_price"])
    ]
    if ipos.empty:
        return examples
    bars = bars[
        bars["date"].between(ipos["listing_date"].min(), ipos["listing_date"].max() + WINDOW)
    ]
    known = peak_examples(replace(market, tables={"ipos": ipos, "bars": bars}))
    names, prices = [*columns(examples, CONTEXT), "has_context"], ["high", "low", "close"]
    marks = bare[["listing_date", "offer_price", *prices]].reset_index(names="row")
    pairs = marks.merge(known, on=["listing_date", "offer_price"], suffixes=("_file", ""))
    alike = np.isclose(pairs[prices], pairs[[f"{p}_file" for p in prices]], rtol=SAME_PRICE)
    found = pairs[alike.all(axis=1)].drop_duplicates("row", keep=False).set_index("row")
    filled = examples.copy()
    filled.loc[found.index, names] = found[names]
    return filled
