"""A market's deals as the underperformance task's examples."""

import pandas as pd

from ipocast.core.model import Frame
from ipocast.market.config import MarketConfig
from ipocast.market.listings import listing_as_of, screen
from ipocast.market.market import Market
from ipocast.market.months import months_of
from ipocast.underperformance.climate import climate
from ipocast.underperformance.features import SIZE, deal_features
from ipocast.underperformance.inputs import blanks
from ipocast.underperformance.labels import outcomes
from ipocast.underperformance.params import Label

# A calendar's entry this near a listing of the same ticker is that listing.
SAME_DEAL = pd.Timedelta(days=90)
UNPRICED = "no offer_price, and this model has no at_hand moment to forecast before pricing"


def market_examples(market: Market, context: Market | None, label: Label) -> Frame:
    """Every listing with its outcome, then the priced deals that are still to list."""
    months = months_of(market)
    listed = deal_examples(months.listings, market.config, context)
    examples = listed.join(outcomes(market, months, label))
    if "holdout" in months.listings:
        examples["holdout"] = months.listings["holdout"]
    if (coming := ahead(market).dropna(subset="offer_price")).empty:
        return examples
    priced = deal_examples(coming, market.config, context)
    priced = priced.assign(open=True, unlabelled="not yet listed", holdout=False)
    both = pd.concat([examples, priced.filter(examples.columns)], ignore_index=True)
    return both.astype(examples.dtypes)


def deal_examples(
    deals: Frame, config: MarketConfig, context: Market | None, lead: pd.Series | None = None
) -> Frame:
    """Rows like those of `ipos` at the close before listing, with context from `lead` earlier."""
    terms, as_of = deal_features(deals, config), listing_as_of(deals, config)
    about = {
        "ticker": deals["ticker"],
        "listing_date": deals["listing_date"],
        "dated": deals["listing_date"],
        "as_of": as_of,
        "excluded": screen(deals, config),
        "problem": deals["offer_price"].isna().map({True: UNPRICED, False: ""}),
        "blank": blanks(terms),
        "deal_size": terms[SIZE],
    }
    if context is None or "ipos" not in context.tables:
        return pd.concat([pd.DataFrame(about | {"has_context": False}), terms], axis=1)
    days = as_of if lead is None else as_of - lead
    return pd.concat([pd.DataFrame(about), terms, climate(context, terms, days)], axis=1)


def ahead(market: Market) -> Frame:
    """The latest sight of each deal in `upcoming` that is not yet in `ipos`."""
    upcoming = market.tables.get("upcoming")
    if upcoming is None:
        return market.tables["ipos"][:0]
    deals = upcoming.dropna(subset="ticker").sort_values("seen", kind="stable")
    deals = deals.drop_duplicates("ticker", keep="last")
    deals = deals[deals["expected_date"] >= market.through]
    deals = deals.assign(offer_price=deals.get("offer_price", float("nan")))
    ipos = market.tables["ipos"]
    recent = ipos.loc[ipos["listing_date"] >= market.through - SAME_DEAL, "ticker"]
    deals = deals[~deals["ticker"].str.upper().isin(recent.str.upper())]
    return deals.rename(columns={"expected_date": "listing_date"}).reset_index(drop=True)
