"""A market's listings as the peak task's examples."""

import numpy as np
import pandas as pd

from ipocast.core.model import Frame
from ipocast.market.market import Market
from ipocast.market.months import WEEK, first_months
from ipocast.peak.features import week_one
from ipocast.peak.labels import labels


def peak_examples(market: Market) -> Frame:
    months = first_months(market)
    listings = months.listings
    young = "it has " + listings["days_seen"].astype("str") + f" of the {WEEK} days needed"
    problem = listings["unusable"].mask(
        (listings["unusable"] == "") & (listings["days_seen"] < WEEK), young
    )
    labelled = (listings["unlabelled"] == "") & (problem == "")
    sizes = listings.reindex(columns=["offer_value", "offer_shares"])
    # Blank rows make blank features, and NumPy would remark on each.
    with np.errstate(all="ignore"):
        seen = pd.DataFrame(week_one(months))
        outcomes = pd.DataFrame(labels(months), dtype=float)
    about = listings.filter(["ticker", "listing_date", "offer_price", "window_days", "holdout"])
    about = about.assign(
        dated=listings["listing_date"],
        as_of=months.dates[:, WEEK - 1],
        known_at=listings["window_end"].where(labelled),
        open=~labelled & (listings["window_end"] > market.through),
        excluded=listings["screened_out"],
        problem=problem,
        unlabelled=listings["unlabelled"],
        deal_size=sizes["offer_value"].fillna(sizes["offer_shares"] * listings["offer_price"]),
    )
    return pd.concat([about, seen, outcomes.where(labelled, axis=0)], axis=1)
