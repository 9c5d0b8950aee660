"""What a deal's own terms say. Only the prospectus and the columns in `market.yaml` are read."""

import numpy as np
import pandas as pd

from ipocast.core.model import FEATURE, Array, Frame
from ipocast.market.config import MarketConfig
from ipocast.market.terms import TERMS, deal_terms

PAPER = [FEATURE + name for name in TERMS]
SIZE = f"{FEATURE}offer_value"
REVISION = f"{FEATURE}offer_price against the range's middle"


def deal_features(deals: Frame, config: MarketConfig) -> Frame:
    """The same columns for any deals of one market, blank where a table lacks them."""
    terms = deal_terms(deals)
    declared = {name: deals.get(name, np.nan) for name in config.features if name not in terms}
    return pd.concat([terms, pd.DataFrame(declared, deals.index)], axis=1).add_prefix(FEATURE)


def value_units(terms: Frame) -> pd.Series:
    """Each stated offer value over price times shares. India states it in tens of millions."""
    units = terms[SIZE] / _product(terms)
    return units.where(np.isfinite(units) & (units > 0))


def sizes(terms: Frame, unit: Array | float) -> Array:
    """Offer values, with those that are just price times shares put in the market's `unit`."""
    values = terms[SIZE].to_numpy(float)
    stated: Array = np.where(values == _product(terms), values * unit, values)
    return stated


def _product(terms: Frame) -> Array:
    price, shares = (
        terms[FEATURE + name].to_numpy(float) for name in ("offer_price", "offer_shares")
    )
    product: Array = price * shares
    return product
