"""A deal's own terms, and the ratios between them. All are public before it lists."""

import numpy as np
import pandas as pd

from ipocast.market.schemas import PROSPECTUS

TERMS = ("offer_price", *PROSPECTUS)


def deal_terms(deals: pd.DataFrame) -> pd.DataFrame:
    """The same columns for any deals, blank where a table lacks them. Ratios have plain names."""
    terms = dict(zip(TERMS, deals.reindex(columns=TERMS).to_numpy(float).T, strict=True))
    price, low, high = terms["offer_price"], terms["range_low"], terms["range_high"]
    shares, issued = terms["offer_shares"], terms["issued_shares"]
    value = terms["offer_value"]
    with np.errstate(all="ignore"):
        derived = {
            "offer_value": np.where(np.isnan(value), price * shares, value),
            "offer_price against the range's middle": 2 * price / (low + high) - 1,
            "offer_price against range_high": price / high - 1,
            "offer_price against range_low": price / low - 1,
            "width of the range": high / low - 1,
            "offer_shares over issued_shares": shares / issued,
            "secondary_shares over offer_shares": terms["secondary_shares"] / shares,
            "market value": price * issued,
            "eps over offer_price": terms["eps"] / price,
            "ownership given up": terms["ownership_before"] - terms["ownership_after"],
        }
    finite = {name: np.where(np.isinf(v), np.nan, v) for name, v in derived.items()}
    return pd.DataFrame(terms | finite, deals.index)
