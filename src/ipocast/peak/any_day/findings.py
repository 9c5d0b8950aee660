"""The any-day forecast's part of the report."""

import pandas as pd

from ipocast.market.months import WEEK
from ipocast.peak.any_day.task import AnyDay
from ipocast.reporting.findings import Findings, Section
from ipocast.reporting.style import BLUE, GREY, canvas
from ipocast.training.results import Results

PANELS = ("uss_peak_vs_so_far", "uss_day_vs_so_far", "new_high_brier_skill", "upside_pinball_skill")


def findings(results: Results, task: AnyDay) -> Findings:
    rows = pd.DataFrame(results.scores["breakdowns"])
    rows = rows[(rows["by"] == "day") & (rows["model"] == results.plan.selected)]
    labels = {metric.name: metric.label for metric in task.metrics}
    figure, axes = canvas(2, 2, 4.8, sharex=True)
    for axis, name in zip(axes.flat, PANELS, strict=True):
        axis.axhline(0, color=GREY, lw=1)
        axis.plot(rows["group"].astype(int), rows[name], "o-", color=BLUE, ms=3.5)
        axis.set(title=labels[name], xticks=[1, *range(WEEK, 23, WEEK)])
    for axis in axes[1]:
        axis.set(xlabel="forecast after day")
    text = (
        "On the holdout. Zero is the baseline: the highest high so far, with the training rate and "
        "quantiles of the same day. The last days have few listings and few new highs."
    )
    skill = results.scores["holdout"][results.plan.selected]
    summary = (
        "On other days than day 5, one model forecasts from all the bars so far. Its chance of a "
        f"new high has a Brier skill of {skill['new_high_brier_skill']:.2f} against the day's rate."
    )
    return Findings([Section("days", "Skill, day by day", text, figure)], summary)
