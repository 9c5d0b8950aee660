"""The at-hand moment, as the pipeline sees it."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, Any

import pandas as pd

from ipocast.core.model import Frame
from ipocast.market.market import Market
from ipocast.market.months import months_of
from ipocast.underperformance import beliefs as believing
from ipocast.underperformance import scores
from ipocast.underperformance.at_hand.cases import cases
from ipocast.underperformance.at_hand.examples import every_case, wanting
from ipocast.underperformance.at_hand.scenarios import SCENARIOS, scenarios, typical_prices
from ipocast.underperformance.examples import ahead
from ipocast.underperformance.inputs import Inputs
from ipocast.underperformance.labels import outcomes
from ipocast.underperformance.params import UnderperformanceParams
from ipocast.underperformance.task import Underperformance, past_deals

if TYPE_CHECKING:
    from ipocast.training.forecaster import Forecaster
    from ipocast.training.results import Results


class AtHand(Underperformance):
    moment = "at_hand"
    question = "Before pricing, or with inputs missing: will the deal be below its offer price?"
    variant = "case"
    keys = (*Underperformance.keys, "case")
    metrics = scores.METRICS[:3]
    occasional = SCENARIOS

    def __init__(self, params: UnderperformanceParams) -> None:
        super().__init__(params)
        self.limits = (
            "The leaderboard pools every case of every deal, which are not independent tests. "
            "Read the scores by case.",
            "Share counts and ranges are as last recorded. Where a deal was resized at pricing, "
            "or its range amended, the data cannot tell, and skill before pricing is overstated.",
            "The data has no pricing date, so before pricing the market is read as it stood "
            f"{params.pricing_lead_days} days before the close before listing.",
            "Deals that were withdrawn have no outcome, so a chance before pricing supposes that "
            "the deal lists.",
        )

    def examples(self, market: Market, context: Market | None) -> Frame:
        return every_case(market, context, self.params)

    def current(self, market: Market) -> Frame:
        months = months_of(market)
        listed = months.listings[outcomes(market, months, self.params.label)["open"]]
        parts = [self._wanting(deals, market, market) for deals in (listed, ahead(market))]
        if not (found := [part for part in parts if len(part)]):
            return parts[0]
        return pd.concat(found).sort_values(["listing_date", "ticker"], ignore_index=True)

    def requested(self, request: Market, context: Market | None) -> Frame:
        return self._wanting(request.tables["ipos"], request, context)

    def _wanting(self, deals: Frame, market: Market, context: Market | None) -> Frame:
        return wanting(deals, self.track, self.params, market.config, context)

    def remember(self, results: Results) -> dict[str, Any]:
        return super().remember(results) | {"prices": typical_prices(past_deals(results))}

    def cases(self, examples: Frame, inputs: Inputs) -> pd.Series:
        """Blank for a row that lacks more than its case hides, as no live deal of it would."""
        hidden, lacking = cases(inputs), cache(inputs.lacking)
        fits = [
            lacking(own) <= hidden[case] for own, case in examples[["blank", "case"]].to_numpy()
        ]
        return examples["case"].where(fits)

    def calibrate(self, beliefs: Frame, examples: Frame, correct: bool) -> dict[str, Any]:
        return {
            case: believing.calibrate(beliefs.loc[rows.index], rows, correct)
            for case, rows in [("", examples[:0]), *examples.groupby("case")]
        }

    def adjust(self, beliefs: Frame, examples: Frame, calibration: Mapping[str, Any]) -> Frame:
        return pd.concat(
            believing.adjust(own, self.calibration(calibration, str(case)))
            for case, own in beliefs.groupby(examples["case"])
        ).loc[beliefs.index]

    def calibration(self, stored: Mapping[str, Any], case: str) -> Mapping[str, Any]:
        """A case with no history has the calibration that was learnt from nothing."""
        found: Mapping[str, Any] = stored.get(case, stored[""])
        return found

    def further(self, forecaster: Forecaster, examples: Frame) -> Frame:
        return scenarios(forecaster, examples, self.track, self.memo["prices"])

    def deputies(self, terms: Mapping[str, Frame], selected: str) -> dict[str, str]:
        return {}

    def inputs(self, examples: Frame) -> dict[str, list[str]]:
        renamed = {"offer_price": "offer_price or the range's middle"}
        return {renamed.get(name, name): own for name, own in super().inputs(examples).items()}

    def watchlist(self, examples: Frame, forecasts: Frame, today: pd.Timestamp) -> Frame:
        shown = super().watchlist(examples, forecasts, today)
        if SCENARIOS[0] in forecasts:
            shown["If priced below, within, above"] = [
                ", ".join("n/a" if pd.isna(p) else f"{p:.0%}" for p in row) * bool(row.count())
                for _, row in forecasts.loc[shown.index, list(SCENARIOS)].iterrows()
            ]
        return shown


TASK = AtHand
