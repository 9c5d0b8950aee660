"""What became of each listing."""

import numpy as np
import pandas as pd

from ipocast.core.model import AUXILIARY, Array, Frame
from ipocast.market.context import first_day_returns
from ipocast.market.listings import outcome_known_at
from ipocast.market.market import Market
from ipocast.market.months import Months
from ipocast.underperformance.params import Label

BELOW, RETURN = "actual_below_offer", "actual_return"
FROM_OPEN, FIRST_DAY = "actual_return_from_open", f"{AUXILIARY}first_day_return"
MEANINGS = {
    "last_close": "the first month's last close is below the offer price",
    "any_close": "some close in the first month is below the offer price",
    "outcome_return": "the data's outcome_return is below zero",
}


def squashed(returns: pd.Series, scale: float = 0.3) -> pd.Series:
    """Returns between -1 and 1, so that one tenfold rise cannot outweigh many deals."""
    return np.tanh(np.log1p(returns.clip(lower=-0.999)) / scale)


def last_closes(months: Months) -> Array:
    """Each listing's latest close within its first month, over its offer price."""
    latest = (~np.isnan(months.close)).cumsum(axis=1).argmax(axis=1)
    closes: Array = months.close[np.arange(len(latest)), latest]
    return closes


def stated_returns(months: Months) -> pd.Series:
    """`outcome_return`, for the listings that have no bars."""
    stated = months.listings.reindex(columns=["outcome_return"])["outcome_return"]
    return stated.where(np.isnan(months.close).all(axis=1))


def outcomes(market: Market, months: Months, label: Label) -> Frame:
    """Each listing's outcomes and `known_at`; or why it is `unlabelled`, and if it is `open`."""
    listings, has_bars = months.listings, "bars" in market.tables
    by_bars = listings["unlabelled"] == ""
    # One return cannot say whether some earlier close was lower, so the two are never mixed.
    stated = stated_returns(months) * (np.nan if has_bars and label == "any_close" else 1)
    returns = pd.Series(last_closes(months) - 1).where(by_bars, stated)
    dipped = by_bars & (months.close < 1).any(axis=1) & (label == "any_close")
    due = outcome_known_at(listings, market.config)
    if has_bars:
        due = due.where(stated.notna(), listings["window_end"])
    labelled, waiting = returns.notna(), due > market.through
    reasons = listings["unlabelled"] if has_bars else pd.Series("no outcome_return", due.index)
    actual = {
        BELOW: ((returns < 0) | dipped).astype(float),
        RETURN: returns,
        FROM_OPEN: (1 + returns) / months.open[:, 0] - 1,
        FIRST_DAY: first_day_returns(months),
    }
    return (
        pd.DataFrame(actual)
        .where(labelled, axis=0)
        .assign(
            known_at=due.where(labelled),
            open=~labelled & waiting,
            unlabelled=reasons.mask(waiting, "month unfinished").mask(labelled, ""),
        )
    )
