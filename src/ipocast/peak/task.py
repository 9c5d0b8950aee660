"""The peak task, as the pipeline sees it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

import pandas as pd

from ipocast.core.live import Field
from ipocast.core.metric import Metric
from ipocast.core.model import CONTEXT, Frame, columns
from ipocast.core.task import Task
from ipocast.market.config import MarketConfig
from ipocast.market.market import Market
from ipocast.market.reader import conform
from ipocast.market.schemas import OHLC
from ipocast.peak import beliefs as believing
from ipocast.peak import scores
from ipocast.peak.examples import peak_examples, with_known_terms
from ipocast.peak.features import SEQUENCE, SUMMARY
from ipocast.peak.params import PeakParams
from ipocast.peak.regimes import regime_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes


LISTING = ["ticker", "listing_date", "offer_price"]
OPTIONAL = [
    "price_scale",
    "offer_value",
    "offer_shares",
    "secondary_shares",
    "issued_shares",
    "range_low",
    "range_high",
]


class Peak(Task[PeakParams]):
    name = "peak"
    question = "After five trading days: how high will the first month go, and when?"
    params_type = PeakParams
    tables = ("ipos", "bars")
    keys: ClassVar[tuple[str, ...]] = ("ticker", "listing_date")
    # A vendor's price file may carry no ticker.
    identity = ("listing_date", "offer_price")
    event = "listing_date"
    unit = "listings"
    metrics: ClassVar[Sequence[Metric]] = scores.METRICS
    explained = "p_new_high"
    takes = "bars"
    stage = 3
    desk = "Listings in their first month"
    context = "the deal's prospectus figures"
    limits: Sequence[str] = (
        "A high is the best price at which one share traded, not a price that a seller could get.",
        "Listings without prices are left out, and vendors tend to drop those later delisted.",
        "USS is the share of a median guess's error that is saved. Week one alone saves most.",
    )

    def needs(self, market: Market) -> str | None:
        return None if {"ipos", "bars"} <= set(market.tables) else "the ipos and bars tables"

    def examples(self, market: Market, context: Market | None) -> Frame:
        # Market context (index, VIX, recent deals) gave no consistent gain in cross-validation.
        return peak_examples(market)

    def requested(self, request: Market, context: Market | None) -> Frame:
        examples = peak_examples(request)
        return with_known_terms(examples, context) if context else examples

    def fields(self, config: MarketConfig) -> list[Field]:
        return [
            *(Field(name, "string", True) for name in ("ticker", "listing_date", "date")),
            *(Field(name, "double", True) for name in ("offer_price", *OHLC, "volume")),
            *(Field(name, "double") for name in OPTIONAL),
            *(Field(name, None) for name in config.features if name not in LISTING + OPTIONAL),
        ]

    def rows(self, market: Market, examples: Frame) -> Frame:
        listings = market.tables["ipos"].merge(examples[[*self.keys, "as_of"]])
        rows = listings.merge(
            market.tables["bars"].drop(columns="listing_date", errors="ignore"), on="ticker"
        )
        return rows[rows["date"].between(rows["listing_date"], rows["as_of"])]

    def request(self, rows: Frame, config: MarketConfig, source: str) -> Market:
        deals = rows.filter(
            dict.fromkeys([*LISTING, *OPTIONAL, *config.features])
        ).drop_duplicates()
        ipos = conform(deals, "ipos", config, source, strict=True)
        return Market(config, {"ipos": ipos, "bars": conform(rows, "bars", config, source)})

    def calibrate(self, beliefs: Frame, examples: Frame, correct: bool) -> dict[str, Any]:
        return believing.calibrate(beliefs, examples) if correct and len(beliefs) else {}

    def adjust(self, beliefs: Frame, examples: Frame, calibration: Mapping[str, Any]) -> Frame:
        return believing.adjust(beliefs, examples, calibration)

    def forecast(self, beliefs: Frame, examples: Frame, options: Mapping[str, float]) -> Frame:
        return believing.forecast(beliefs, examples)

    def reference(self, train: Frame, valid: Frame) -> Frame:
        return pd.DataFrame(scores.naive(train), valid.index).add_prefix("ref_")

    def terms(self, beliefs: Frame, truth: Frame) -> Frame:
        return scores.terms(beliefs, truth)

    def groups(self, truth: Frame) -> dict[str, pd.Series]:
        return {"M2 regime": regime_of(truth, self.params.regimes)} if self.params.regimes else {}

    def inputs(self, examples: Frame) -> dict[str, list[str]]:
        inputs = {name: list(columns) for name, columns in SUMMARY.items()}
        inputs["the week's path, day by day"] = [*dict.fromkeys(SEQUENCE), "high", "low", "close"]
        inputs["distance below week one's high"].append("high_day")
        inputs["distance above week one's low"].append("low_day")
        inputs["volatility"].append("volatility")
        inputs["days left in the month"].append("window_days")
        return inputs | {name.removeprefix(CONTEXT): [name] for name in columns(examples, CONTEXT)}

    def panels(self, examples: Frame, forecasts: Frame) -> list[Callable[[Axes], None]]:
        from ipocast.peak.fan import draw_fan

        return [partial(draw_fan, examples.loc[row], forecasts.loc[row]) for row in examples.index]

    def watchlist(self, examples: Frame, forecasts: Frame, today: pd.Timestamp) -> Frame:
        def change(values: pd.Series) -> pd.Series:
            return values.map("{:+z.0%}".format)

        shown = {
            "Ticker": examples["ticker"],
            "Day": examples["day"].astype("str"),
            "Close on the offer": change(examples["close"] - 1),
            "High so far": change(examples["high"] - 1),
            "Chance of a new high": forecasts["p_new_high"].map("{:.0%}".format),
            "Peak": change(forecasts["peak_pct"])
            + " on day "
            + forecasts["peak_day"].astype("str"),
            "Rise to come (80%)": change(forecasts["upside_q10"])
            + " to "
            + change(forecasts["upside_q90"]),
            "Fall to come (80%)": change(forecasts["drawdown_q90"])
            + " to "
            + change(forecasts["drawdown_q10"]),
        }
        return pd.DataFrame(shown)


TASK = Peak
