"""A market's listings as the peak task's examples."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ipocast.core.model import CONTEXT, Frame, columns
from ipocast.market.market import Market
from ipocast.market.months import WEEK, first_months
from ipocast.market.terms import deal_terms
from ipocast.peak.features import prospectus, week_one
from ipocast.peak.labels import labels

# Two vendors' bars for one listing agree this closely.
SAME_PRICE = 0.01


def peak_examples(market: Market) -> Frame:
    months = first_months(market)
    listings, terms = months.listings, deal_terms(months.listings)
    young = "it has " + listings["days_seen"].astype("str") + f" of the {WEEK} days needed"
    unready = (listings["unusable"] == "") & (listings["days_seen"] < WEEK)
    problem = listings["unusable"].mask(unready, young)
    labelled = ((listings["unlabelled"] == "") & (problem == "")).to_numpy()
    about = {
        **listings.filter(["ticker", "listing_date", "offer_price", "window_days", "holdout"]),
        "dated": listings["listing_date"],
        "as_of": months.dates[:, WEEK - 1],
        "known_at": listings["window_end"].where(labelled),
        "open": ~labelled & (listings["window_end"] > market.through),
        "excluded": listings["screened_out"],
        "problem": problem,
        "unlabelled": listings["unlabelled"],
        "deal_size": terms["offer_value"],
        "has_context": terms["offer_value"].notna(),
    }
    # Blank rows make blank features, and NumPy would remark on each.
    with np.errstate(all="ignore"):
        seen = week_one(months) | prospectus(
            terms, listings.reindex(columns=market.config.features)
        )
        outcomes = {name: np.where(labelled, v, np.nan) for name, v in labels(months).items()}
    return pd.DataFrame(about | seen | outcomes)


def with_known_terms(examples: Frame, market: Market) -> Frame:
    """Give a bare price file its prospectus, if the market holds the very same listing.

    Such a file may name no ticker, so the listing is known by its date, offer price and week one.
    """
    bare, ipos = examples[~examples["has_context"]], market.tables.get("ipos")
    if ipos is None or not (same_day := ipos["listing_date"].isin(bare["listing_date"])).any():
        return examples
    known = peak_examples(replace(market, tables={**market.tables, "ipos": ipos[same_day]}))
    names, prices = [*columns(examples, CONTEXT), "has_context"], ["high", "low", "close"]
    marks = bare[["listing_date", "offer_price", *prices]].reset_index(names="row")
    pairs = marks.merge(known, on=["listing_date", "offer_price"], suffixes=("_file", ""))
    alike = np.isclose(pairs[prices], pairs[[f"{p}_file" for p in prices]], rtol=SAME_PRICE)
    found = pairs[alike.all(axis=1)].drop_duplicates("row", keep=False).set_index("row")
    filled = examples.copy()
    filled.loc[found.index, names] = found[names]
    return filled
