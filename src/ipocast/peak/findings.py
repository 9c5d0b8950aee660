"""The peak task's part of the report."""

import pandas as pd
from matplotlib.ticker import LogLocator, NullLocator

from ipocast.core.model import Frame
from ipocast.evaluation.metrics import LEVELS, smape
from ipocast.evaluation.splits import cross_validation
from ipocast.market.months import WEEK
from ipocast.peak.beliefs import ALL_DAYS, MOVES, day_chances, forecast
from ipocast.peak.labels import TYPES
from ipocast.peak.params import PeakParams
from ipocast.peak.regimes import contraction_test, regime_of, type_counts
from ipocast.peak.task import Peak
from ipocast.reporting.findings import Findings, Section
from ipocast.reporting.leaderboard import cell, p_text
from ipocast.reporting.reliability import draw_reliability
from ipocast.reporting.style import BLUE, GREY, ORANGE, PALE, canvas
from ipocast.training.holdout import development
from ipocast.training.judging import Judge
from ipocast.training.results import Results


def findings(results: Results, task: Peak) -> Findings:
    params = task.params
    truth, selected = results.judge.truth, results.plan.selected
    beliefs, scores = results.beliefs[selected], results.scores["holdout"][selected]
    made = forecast(beliefs, truth)
    summary = (
        f"{truth['actual_new_high'].mean():.0%} of holdout listings went on to pass their first "
        f"week's high. Against the rule that the peak is the highest high so far, the forecast's "
        f"error was {_against(scores['uss_peak_vs_week_one'])} for the peak's size and "
        f"{_against(scores['uss_day_vs_week_one'])} for its day. The 80% range for the rise after "
        f"day 5 held {scores['upside_coverage_80']:.0%} of the time."
    )
    guesses = day_guesses(truth["actual_peak_day"], truth["window_days"])
    sections = [
        _chances(made, truth),
        _peaks(made, beliefs, truth),
        Section("guesses", "Guessing the day", "The paper's simplest baselines.", table=guesses),
        _types(made, truth),
    ]
    metrics = {}
    if params.regimes:
        test = contraction_test(results.lab.examples, params.regimes)
        sections.append(_regimes(type_counts(results.lab.examples, params.regimes), test))
        sections.append(_earlier_regimes(results, params))
        metrics = {"type_1_contraction_p": test["p_value"]} if test else {}
    return Findings(sections, summary, metrics)


def day_guesses(days: pd.Series, window_days: pd.Series) -> Frame:
    """The errors of always saying day 2 or day 3, and the expected errors of a random day."""
    actual, inside = days.to_numpy()[:, None], window_days.to_numpy()[:, None] >= ALL_DAYS
    chances = {f"Always day {day}": (day == ALL_DAYS) * 1.0 for day in (2, 3)}
    chances["A random day"] = inside / inside.sum(axis=1, keepdims=True)
    errors = smape(actual, ALL_DAYS), abs(actual - ALL_DAYS)
    rows = [[name, *((p * e).sum(axis=1).mean() for e in errors)] for name, p in chances.items()]
    return pd.DataFrame(rows, columns=["Guess", "sMAPE", "MAE in days"])


def _against(skill: float) -> str:
    if not cell(skill):
        return "undefined"
    return (
        "the same"
        if abs(skill) < 0.005
        else f"{abs(skill):.0%} {'lower' if skill > 0 else 'higher'}"
    )


def _chances(made: Frame, truth: Frame) -> Section:
    figure, (left, right) = canvas(1, 2)
    draw_reliability(left, made["p_new_high"].to_numpy(), truth["actual_new_high"].to_numpy())
    left.set(title="The chance of a new high")
    right.plot([0, 1], [0, 1], color=GREY, lw=0.8, ls="--")
    for (move, names), colour in zip(MOVES.items(), (BLUE, ORANGE), strict=True):
        below = made[names].ge(truth[f"actual_{move}"], axis=0).mean()
        right.plot(LEVELS, below, "o-", color=colour, label=move, ms=5)
    right.set(title="Quantiles after day 5", xlabel="quantile", ylabel="share of outcomes below it")
    right.legend()
    text = "On the holdout. Honest forecasts lie on the dashed line."
    return Section("calibration", "Did the stated chances hold?", text, figure)


def _peaks(made: Frame, beliefs: Frame, truth: Frame) -> Section:
    figure, (left, right) = canvas(1, 2)
    later = truth["actual_new_high"] > 0
    for rows, colour, label in ((~later, GREY, "peak in week one"), (later, BLUE, "later peak")):
        peaks = 1 + made.loc[rows, "peak_pct"], 1 + truth.loc[rows, "actual_peak_pct"]
        left.scatter(*peaks, 10, colour, alpha=0.7, label=label)
    left.set(xscale="log", yscale="log", title="The peak, as a multiple of the offer price")
    for side in (left.xaxis, left.yaxis):
        side.set_major_locator(LogLocator(base=2))
        side.set_major_formatter("{x:g}")
        side.set_minor_locator(NullLocator())
    left.set(xlabel="forecast", ylabel="actual")
    left.legend(loc="lower right")
    actual = (truth[["actual_peak_day"]].to_numpy() == ALL_DAYS).mean(axis=0)
    right.bar(ALL_DAYS, actual, color=PALE, label="actual")
    right.plot(
        ALL_DAYS, day_chances(beliefs, truth).mean(axis=0), "o", color=BLUE, ms=4, label="forecast"
    )
    right.axvline(WEEK + 0.5, color=GREY, lw=0.8, ls="--")
    right.set(title="The peak's day", xlabel="trading day", ylabel="share of listings")
    right.legend()
    text = "On the holdout. A peak in week one is already known when the forecast is made."
    return Section("peaks", "Forecast peaks and real ones", text, figure)


def _types(made: Frame, truth: Frame) -> Section:
    counts = pd.crosstab(truth["actual_path_type"].astype(int), made["path_type"])
    table = counts.reindex(index=TYPES, columns=TYPES, fill_value=0).add_prefix("Forecast as ")
    meanings = [
        "1: peaks above the offer, then falls",
        "2: never below the offer, and rises",
        "3: dips below the offer, then rises",
        "4: never above the offer",
    ]
    table.insert(0, "Actual type", meanings)
    return Section("types", "Path types", "Holdout listings, by type.", table=table)


def _regimes(counts: Frame, test: dict[str, float] | None) -> Section:
    text = "All labelled listings. Too few lie inside or outside contraction to compare the two."
    if test:
        verdict = "is" if test["p_value"] < 0.05 else "is not shown to be"
        text = (
            f"All labelled listings. Type 1 {verdict} commoner under contraction: "
            f"{test['contraction']:.0%} against {test['otherwise']:.0%} (one-sided p-value "
            f"{p_text(test['p_value'])}, clustered by month). One period cannot show that M2 is "
            "the cause."
        )
    return Section(
        "regimes", "Path types by M2 regime", text, table=counts.reset_index(names="Regime")
    )


def _earlier_regimes(results: Results, params: PeakParams) -> Section:
    """The holdout reaches only the latest regimes, so the others are scored out of fold."""
    task, beliefs = results.judge.task, results.out_of_fold[results.plan.selected]
    rows = development(results.lab.examples, results.scores["given"])
    judge = Judge(task, rows, cross_validation(rows, params.folds))
    headline = {metric.name: metric.label for metric in task.metrics if metric.headline}
    table = [
        [regime, len(terms), *map(judge.scores(terms).get, headline)]
        for regime, terms in judge.terms(beliefs).groupby(regime_of(judge.truth, params.regimes))
    ]
    text = f"The cross-validated scores of {results.plan.selected}, before the holdout."
    scores = pd.DataFrame(table, columns=["Regime", "Listings", *headline.values()])
    return Section("regimes_out_of_fold", "Scores by M2 regime, out of fold", text, table=scores)
