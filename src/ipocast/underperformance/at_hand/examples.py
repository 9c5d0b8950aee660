"""Deals as they look in a case: some inputs hidden and, before pricing, an earlier market."""

import numpy as np
import pandas as pd

from ipocast.core.model import CONTEXT, FEATURE, Array, Frame, columns
from ipocast.market.config import MarketConfig
from ipocast.market.listings import listing_as_of, screen
from ipocast.market.market import Market
from ipocast.market.months import months_of
from ipocast.underperformance.at_hand.cases import COMPLETE, case_for, cases, unpriced
from ipocast.underperformance.climate import value_unit
from ipocast.underperformance.examples import deal_examples
from ipocast.underperformance.features import deal_features
from ipocast.underperformance.inputs import Inputs, blanks
from ipocast.underperformance.labels import outcomes
from ipocast.underperformance.params import UnderperformanceParams
from ipocast.underperformance.track import Track

AGAINST_RANGE = "offer_price against"
PRICED_BY = ["offer_price", "range_low", "range_high", "offer_value", "offer_shares"]


def every_case(market: Market, context: Market | None, params: UnderperformanceParams) -> Frame:
    """Each listing in each case, with its outcome.

    A folder records a listing only from the close before it, so that is every row's `as_of`.
    Before pricing, `known_at` is put off by the lead instead, which purges just the same rows.
    """
    months, inputs = months_of(market), Inputs.of(market.config)
    known = outcomes(market, months, params.label).join(months.listings.filter(["holdout"]))
    names = list(cases(inputs))
    repeated = months.listings.index.repeat(len(names))
    deals, known = (t.loc[repeated].reset_index(drop=True) for t in (months.listings, known))
    deals["case"] = np.resize(names, len(deals))
    deals["blank"] = _blanks(deals, deals["case"].isin(unpriced(inputs)), market.config)
    lead = _lead(deals, inputs, params)
    unit = value_unit(market, (listing_as_of(deals, market.config) - lead).to_numpy())
    examples = _in_case(deals, inputs, unit, lead, market.config, context)
    return examples.join(known.assign(known_at=known["known_at"] + lead))


def wanting(
    deals: Frame,
    track: Track,
    params: UnderperformanceParams,
    config: MarketConfig,
    context: Market | None,
) -> Frame:
    """Those of these live deals that lack a group of inputs, each in its own case."""
    blank = _blanks(deals, deals["offer_price"].isna(), config)
    names = [case_for(track.inputs, own) for own in blank]
    if set(names) <= {COMPLETE}:
        return pd.DataFrame(columns=["excluded", "problem"])
    deals = deals.assign(case=names, blank=blank)[[name != COMPLETE for name in names]]
    lead = _lead(deals, track.inputs, params)
    examples = _in_case(deals, track.inputs, track.unit, lead, config, context)
    return examples.assign(as_of=examples["as_of"] - lead, open=True)


def _lead(deals: Frame, inputs: Inputs, params: UnderperformanceParams) -> pd.Series:
    return pd.to_timedelta(deals["case"].isin(unpriced(inputs)) * params.pricing_lead_days, "D")


def _blanks(deals: Frame, early: pd.Series, config: MarketConfig) -> pd.Series:
    """Before pricing there is no final value either, whatever a calendar estimates."""
    final = deals.filter(["offer_price", "offer_value"]).mask(early, axis=0)
    return blanks(deal_features(deals.assign(**final), config))


def _in_case(
    deals: Frame,
    inputs: Inputs,
    unit: Array | float,
    lead: pd.Series,
    config: MarketConfig,
    context: Market | None,
) -> Frame:
    early = deals["case"].isin(unpriced(inputs))

    def at_the_middle(rows: Frame) -> Frame:
        """Before pricing, the middle of the range stands in for the price."""
        price, low, high, value, shares = rows.reindex(columns=PRICED_BY).to_numpy(float).T
        middle = np.where(low > 0, (low + high) / 2, np.nan)
        return rows.assign(
            offer_price=np.where(early, middle, price),
            offer_value=np.where(early, middle * shares * unit, value),
        )

    hidden, shown = cases(inputs), deals.copy()
    for group, names in inputs.groups.items():
        rows = deals["case"].isin([case for case in hidden if group in hidden[case]])
        for name in deals.columns.intersection(names) if rows.any() else ():
            shown[name] = deals[name].mask(rows)
    examples = deal_examples(at_the_middle(shown), config, context, lead)
    revisions = examples[columns(examples, FEATURE + AGAINST_RANGE)].mask(early, axis=0)
    # Without the revision's standing among recent deals, another price needs no new context.
    return examples.drop(columns=columns(examples, CONTEXT + AGAINST_RANGE)).assign(
        **revisions,
        case=deals["case"],
        primary=deals["case"] == COMPLETE,
        blank=deals["blank"],
        excluded=screen(at_the_middle(deals), config),
        problem="",
    )
