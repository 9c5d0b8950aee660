"""The any-day moment, as the pipeline sees it."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import pandas as pd

from ipocast.core.model import Frame
from ipocast.market.market import Market
from ipocast.peak import scores
from ipocast.peak.any_day.examples import every_day, latest_day
from ipocast.peak.any_day.features import INPUTS
from ipocast.peak.task import Peak

if TYPE_CHECKING:
    pass

# USS against a median would only measure how much of the month has passed.
HEADLINE = {
    "skill": "Mean skill",
    "uss_peak_vs_week_one": "USS peak against the rule",
    "uss_day_vs_week_one": "USS day against the rule",
    "new_high_brier_skill": "New-high Brier skill",
    "upside_pinball_skill": "Upside pinball skill",
    "upside_coverage_80": "Upside in q10-q90",
}
NAMED = {metric.name: metric for metric in scores.METRICS}


class AnyDay(Peak):
    moment = "any_day"
    question = "After any day of the month: what is still to come?"
    variant = "day"
    keys = (*Peak.keys, "day")
    metrics = tuple(
        replace(NAMED[name], name=name.replace("week_one", "so_far"), label=label, headline=True)
        for name, label in HEADLINE.items()
    )
    limits = ("A listing's days are many forecasts of one month, and not independent tests.",)

    def examples(self, market: Market, context: Market | None) -> Frame:
        return every_day(market)

    def current(self, market: Market) -> Frame:
        return latest_day(market)

    def requested(self, request: Market, context: Market | None) -> Frame:
        return latest_day(request)

    def reference(self, train: Frame, valid: Frame) -> Frame:
        """By day, or knowing how many days are left would pass for skill."""
        days = pd.DataFrame({day: scores.naive(rows) for day, rows in train.groupby("day")}).T
        return days.reindex(valid["day"], method="nearest").set_axis(valid.index).add_prefix("ref_")

    def groups(self, truth: Frame) -> dict[str, pd.Series]:
        return {"day": truth["day"]}

    def inputs(self, examples: Frame) -> dict[str, list[str]]:
        return INPUTS


TASK = AnyDay
