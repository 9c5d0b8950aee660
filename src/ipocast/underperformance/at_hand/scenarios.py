"""What the chance of an unpriced deal would become if priced below, within or above its range."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ipocast.core.model import FEATURE, Frame
from ipocast.market.terms import TERMS, deal_terms
from ipocast.training.forecaster import Forecaster
from ipocast.underperformance.at_hand.cases import cases, unpriced
from ipocast.underperformance.beliefs import CHANCE
from ipocast.underperformance.inputs import PRICE, case_name
from ipocast.underperformance.track import Track

SCENARIOS = BELOW, WITHIN, ABOVE = tuple(f"p_if_{s}_range" for s in ("below", "within", "above"))
# A market that has priced fewer deals some way cannot say what follows from it.
LEAST_PRECEDENTS = 20
PRICE_AND_RANGE = [FEATURE + name for name in ("offer_price", "range_low", "range_high")]


def typical_prices(past: Frame) -> dict[str, float]:
    """Medians of the price over the end that it passed, and of its place within the range."""
    price, low, high = (past[name] for name in PRICE_AND_RANGE)
    found = {
        BELOW: (price / low)[price < low],
        WITHIN: ((price - low) / (high - low))[price.between(low, high) & (low < high)],
        ABOVE: (price / high)[(price > high) & (high > 0)],
    }
    return {name: float(v.median()) for name, v in found.items() if len(v) >= LEAST_PRECEDENTS}


def scenarios(
    forecaster: Forecaster, examples: Frame, track: Track, typical: Mapping[str, float]
) -> Frame:
    """Each from the priced case that has the deal's other inputs, in the market as it stood."""
    middle, low, high = PRICE_AND_RANGE
    early = examples["case"].isin(unpriced(track.inputs))
    table = pd.DataFrame(np.nan, examples.index, list(SCENARIOS if early.any() else ()))
    deals = examples[early & examples[middle].notna()]
    if deals.empty or not typical:
        return table
    start = {BELOW: 0, WITHIN: deals[low], ABOVE: 0}
    step = {BELOW: deals[low], WITHIN: deals[high] - deals[low], ABOVE: deals[high]}
    prices = np.concatenate([start[name] + share * step[name] for name, share in typical.items()])
    rows = deals.loc[np.tile(deals.index, len(typical))].reset_index(drop=True)
    terms = rows[[FEATURE + name for name in TERMS]].set_axis(TERMS, axis=1)
    value = prices * terms["offer_shares"] * track.unit
    terms = deal_terms(terms.assign(offer_price=prices, offer_value=value)).add_prefix(FEATURE)
    priced = {name: case_name(hidden - {PRICE}) for name, hidden in cases(track.inputs).items()}
    rows = rows.drop(columns=terms.columns).assign(case=rows["case"].map(priced)).join(terms)
    chances = forecaster.served(rows)[CHANCE].to_numpy().reshape(len(typical), -1)
    table.loc[deals.index, list(typical)] = chances.T.round(3)
    return table
