"""The underperformance task, as the pipeline sees it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import pandas as pd

from ipocast.core.live import Field
from ipocast.core.metric import Metric
from ipocast.core.model import Frame, features
from ipocast.core.task import Task
from ipocast.market.config import MarketConfig
from ipocast.market.deals import conform_deals
from ipocast.market.market import Market
from ipocast.market.schemas import PROSPECTUS
from ipocast.underperformance import beliefs as believing
from ipocast.underperformance import costs, scores
from ipocast.underperformance.climate import AGAINST_PEERS
from ipocast.underperformance.examples import ahead, deal_examples, market_examples
from ipocast.underperformance.inputs import Inputs, case_name
from ipocast.underperformance.labels import BELOW, MEANINGS
from ipocast.underperformance.params import UnderperformanceParams
from ipocast.underperformance.track import Track

if TYPE_CHECKING:
    from ipocast.training.forecaster import Forecaster
    from ipocast.training.results import Results


class Underperformance(Task[UnderperformanceParams]):
    name = "underperformance"
    question = "Before the first trade: will the deal be below its offer price after a month?"
    params_type = UnderperformanceParams
    tables = ("ipos", "bars", "upcoming", "index", "vix")
    keys: ClassVar[tuple[str, ...]] = ("ticker", "listing_date")
    identity = keys
    event = "listing_date"
    slips = True
    unit = "listings"
    metrics: ClassVar[Sequence[Metric]] = scores.METRICS
    explained = believing.CHANCE
    takes = "deals"
    stage = 2
    desk = "Upcoming deals"
    reasoned = True
    options: ClassVar[Mapping[str, float]] = costs.OPTIONS

    def __init__(self, params: UnderperformanceParams) -> None:
        super().__init__(params)
        self.limits = (
            f"The label is {params.label}: {MEANINGS[params.label]}. Without bars, "
            f"{MEANINGS['outcome_return']}, at the data's own horizon.",
            "It needs the final offer price and any subscription figures. The scores do not hold "
            "for deals that lack the main inputs, which the at_hand moment forecasts and scores.",
            "Deals that investors are allocated in full are mostly the weak ones, so a return from "
            "the offer price is not a return that anyone could count on.",
            "Listings without an outcome are left out, and vendors drop those later delisted.",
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
            *(Field(name, "string", True) for name in self.subject),
            *(Field(name, "double") for name in ("offer_price", *PROSPECTUS)),
            Field("security_type", "string"),
        ]
        taken = {field.name for field in known}
        declared = dict.fromkeys([*config.features, *config.exclude])
        return [*known, *(Field(name, None) for name in declared if name not in taken)]

    def rows(self, market: Market, examples: Frame) -> Frame:
        names = [field.name for field in self.fields(market.config)]
        deals = pd.concat([market.tables["ipos"], ahead(market)])
        return deals.filter(names).merge(examples[self.subject].drop_duplicates())

    def request(self, rows: Frame, config: MarketConfig, source: str) -> Market:
        return Market(config, {"ipos": conform_deals(rows, config, source)})

    def check(self, options: Mapping[str, float]) -> None:
        costs.check(options)

    def calibrate(self, beliefs: Frame, examples: Frame, correct: bool) -> dict[str, Any]:
        return believing.calibrate(beliefs, examples, correct)

    def adjust(self, beliefs: Frame, examples: Frame, calibration: Mapping[str, Any]) -> Frame:
        return believing.adjust(beliefs, calibration)

    def forecast(self, beliefs: Frame, examples: Frame, options: Mapping[str, float]) -> Frame:
        table, cut = believing.forecast(beliefs, options["risk"]), costs.break_even(options)
        return table if cut is None else table.assign(avoid=table[believing.CHANCE] >= cut)

    def cases(self, examples: Frame, inputs: Inputs) -> pd.Series:
        """Each example's case, by the groups of inputs that it lacks."""
        blank = examples["blank"]
        return blank.map({own: case_name(inputs.lacking(own)) for own in blank.unique()})

    def calibration(self, stored: Mapping[str, Any], case: str) -> Mapping[str, Any]:
        """The part of a model's calibration that serves a case."""
        return stored

    def remember(self, results: Results) -> dict[str, Any]:
        track = Track.before(results, past_deals(results))
        track = track.scored(results, self.cases(results.judge.truth, track.inputs))
        return {"track": track.model_dump(mode="json")}

    @cached_property
    def track(self) -> Track:
        return Track(**self.memo["track"])

    def advice(
        self, forecaster: Forecaster, model: str, examples: Frame, options: Mapping[str, float]
    ) -> list[str]:
        deputies = forecaster.plan.deputies if model == forecaster.plan.selected else {}

        def on_the_flag(case: str) -> str:
            if (cut := costs.break_even(options)) is not None:
                return f"your costs flag a chance of {cut:.1%} or more"
            own = {name: self.calibration(c, case) for name, c in forecaster.calibrations.items()}
            return believing.advice(model, deputies, own, options["risk"])

        cases = self.cases(examples, self.track.inputs)
        flags = cases.map({case: on_the_flag(case) for case in cases.dropna().unique()}).fillna("")
        notes = zip(self.track.notes(model, examples, cases), flags, strict=True)
        return ["; ".join(filter(None, parts)) for parts in notes]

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


def past_deals(results: Results) -> Frame:
    """The deals before the holdout, once each and with nothing hidden."""
    examples = results.lab.examples
    return examples[~examples["holdout"] & examples.get("primary", True)]


TASK = Underperformance
