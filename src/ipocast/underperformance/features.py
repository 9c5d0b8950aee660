"""What a deal's own terms say. Only the prospectus and the columns in `market.yaml` are read."""

import numpy as np
import pandas as pd

from ipocast.core.model import FEATURE, Array, Frame
from ipocast.market.config import MarketConfig
from ipocast.market.schemas import PROSPECTUS

TERMS = ("offer_price", *PROSPECTUS)
PAPER = [FEATURE + name for name in TERMS]
SIZE = f"{FEATURE}offer_value"
REVISION = f"{FEATURE}offer_price against the range's middle"


def deal_features(deals: Frame, config: MarketConfig) -> Frame:
    """The same columns for any deals of one market, blank where a table lacks them."""
    terms = dict(zip(TERMS, deals.reindex(columns=TERMS).to_numpy(float).T, strict=True))
    price = terms["offer_price"]
    terms["offer_value"] = np.where(
        np.isnan(terms["offer_value"]), price * terms["offer_shares"], terms["offer_value"]
    )
    with np.errstate(all="ignore"):
        derived = {name: np.where(np.isinf(v), np.nan, v) for name, v in _derived(terms).items()}
    declared = {name: deals.get(name, np.nan) for name in config.features}
    found = declared | terms | derived
    return pd.DataFrame({FEATURE + name: values for name, values in found.items()}, deals.index)


def _derived(terms: dict[str, Array]) -> dict[str, Array]:
    """Ratios, under the names that explanations show."""
    price, low, high = terms["offer_price"], terms["range_low"], terms["range_high"]
    shares, issued = terms["offer_shares"], terms["issued_shares"]
    return {
        REVISION.removeprefix(FEATURE): 2 * price / (low + high) - 1,
        "offer_price against range_high": price / high - 1,
        "offer_price against range_low": price / low - 1,
        "width of the range": high / low - 1,
        "offer_shares over issued_shares": shares / issued,
        "secondary_shares over offer_shares": terms["secondary_shares"] / shares,
        "market value": price * issued,
        "eps over offer_price": terms["eps"] / price,
        "ownership given up": terms["ownership_before"] - terms["ownership_after"],
    }
