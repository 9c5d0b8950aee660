"""The underperformance task, as the pipeline sees it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar

import pandas as pd

from ipocast.core.errors import InputError
from ipocast.core.model import Frame, features
from ipocast.core.task import Field, Task
from ipocast.market.config import MarketConfig
from ipocast.market.market import Market
from ipocast.market.reader import conform
from ipocast.market.schemas import PROSPECTUS
from ipocast.underperformance import beliefs as believing
from ipocast.underperformance import scores
from ipocast.underperformance.climate import AGAINST_PEERS
from ipocast.underperformance.examples import deal_examples, market_examples
from ipocast.underperformance.ippf import DEFAULT_RISK
from ipocast.underperformance.labels import BELOW, MEANINGS
from ipocast.underperformance.params import UnderperformanceParams

if TYPE_CHECKING:
    from ipocast.reporting.findings import Findings
    from ipocast.training.explaining import Attribution, Attributions
    from ipocast.training.forecaster import Forecaster
    from ipocast.training.results import Results


class Underperformance(Task[UnderperformanceParams]):
    name = "underperformance"
    question = "Before the first trade: will the deal be below its offer price after a month?"
    params_type = UnderperformanceParams
    tables = ("ipos", "bars", "upcoming", "index", "vix")
    keys = identity = ("ticker", "listing_date")
    event = "listing_date"
    slips = True
    unit = "listings"
    metrics = scores.METRICS
    explained = believing.CHANCE
    takes = "deals"
    stage = 2
    desk = "Upcoming deals"
    reasoned = True
    options: ClassVar[Mapping[str, float]] = {"risk": DEFAULT_RISK}

    def __init__(self, params: UnderperformanceParams) -> None:
        super().__init__(params)
        self.limits = (
            f"The label is {params.label}: {MEANINGS[params.label]}. Without bars, "
            f"{MEANINGS['outcome_return']}, at the data's own horizon.",
            "It needs the final offer price and any subscription figures. A blank input is taken "
            "as typical, and the scores do not hold for deals that lack the main ones.",
            "Deals that investors are allocated in full are mostly the weak ones, so a return from "
            "the offer price is not a return that anyone could count on.",
            "Listings without an outcome are left out, and many of them later failed.",
        )

    def needs(self, market: Market) -> str | None:
        ipos = market.tables.get("ipos")
        if ipos is not None and ("bars" in market.tables or "outcome_return" in ipos):
            return None
        return "the ipos table, with bars or an outcome_return column"

    def examples(self, market: Market, context: Market | None) -> Frame:
        return market_examples(market, context, self.params.label)

    def requested(self, request: Market, context: Market | None) -> Frame:
        return deal_examples(request.tables["ipos"], request.config, context).assign(open=True)

    def fields(self, config: MarketConfig) -> list[Field]:
        known = [
            *(Field(name, "string", True) for name in self.keys),
            Field("offer_price", "double", True),
            *(Field(name, "double") for name in PROSPECTUS),
            Field("security_type", "string"),
        ]
        taken = {field.name for field in known}
        declared = dict.fromkeys([*config.features, *config.exclude])
        return [*known, *(Field(name, None) for name in declared if name not in taken)]

    def rows(self, market: Market, examples: Frame) -> Frame:
        names = [field.name for field in self.fields(market.config)]
        return market.tables["ipos"].filter(names).merge(examples[list(self.keys)])

    def request(self, rows: Frame, config: MarketConfig, source: str) -> Market:
        return Market(config, {"ipos": conform(rows, "ipos", config, source, strict=True)})

    def check(self, options: Mapping[str, float]) -> None:
        if not 0 <= options["risk"] <= 1:
            raise InputError(f"risk is {options['risk']:g}: give 0 (averse) to 1 (tolerant)")

    def calibrate(self, beliefs: Frame, examples: Frame, correct: bool) -> dict[str, Any]:
        return believing.calibrate(beliefs, examples, correct)

    def adjust(self, beliefs: Frame, examples: Frame, calibration: Mapping[str, Any]) -> Frame:
        return believing.adjust(beliefs, calibration)

    def forecast(self, beliefs: Frame, examples: Frame, options: Mapping[str, float]) -> Frame:
        return believing.forecast(beliefs, options["risk"])

    def advice(self, forecaster: Forecaster, model: str, options: Mapping[str, float]) -> str:
        deputies = forecaster.plan.deputies if model == forecaster.plan.selected else {}
        return believing.advice(model, deputies, forecaster.calibrations, options["risk"])

    def reference(self, train: Frame, valid: Frame) -> Frame:
        """The rate in training, which in the holdout stays the rate before the holdout."""
        before = train[~train["holdout"]] if "holdout" in train else train
        return pd.DataFrame({"ref_rate": before[BELOW].mean()}, valid.index)

    def terms(self, beliefs: Frame, truth: Frame) -> Frame:
        return scores.terms(beliefs, truth)

    def deputies(self, terms: Mapping[str, Frame], selected: str) -> dict[str, str]:
        return scores.deputies(terms, selected)

    def inputs(self, examples: Frame) -> dict[str, list[str]]:
        """Columns that restate one another are one input. A column that is all blank is none."""
        inputs: dict[str, list[str]] = {}
        for name in features(examples.dropna(axis=1, how="all")):
            shown = name.split("_", 1)[1].removesuffix(AGAINST_PEERS)
            if shown.startswith("offer_price against"):
                shown = "offer_price against the range"
            inputs.setdefault(shown, []).append(name)
        return inputs

    def watchlist(self, examples: Frame, forecasts: Frame, today: pd.Timestamp) -> Frame:
        shown = {
            "Ticker": examples["ticker"],
            "Lists": examples["listing_date"].dt.strftime("%Y-%m-%d"),
            "Chance below the offer": forecasts[believing.CHANCE].map("{:.0%}".format),
            "Flag": forecasts["avoid"].map({True: "avoid", False: "none"}),
        }
        # A deal that lists today has traded by today's close.
        return pd.DataFrame(shown)[examples["listing_date"] > today]

    def findings(self, results: Results) -> Findings:
        from ipocast.underperformance.findings import findings

        return findings(results, self.params)

    def explanations(self, attributions: Attributions, selected: Attribution) -> Findings | None:
        from ipocast.underperformance.explanations import explanations

        return explanations(attributions, selected)


TASK = Underperformance
