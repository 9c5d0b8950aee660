"""LLM forecasts, scored as every other model's are."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from ipocast.core.model import Frame
from ipocast.evaluation.scorecard import scorecard
from ipocast.evaluation.uncertainty import Sample
from ipocast.llm.replies import Run
from ipocast.peak.beliefs import MOVES, TYPE
from ipocast.peak.labels import TYPES
from ipocast.training.judging import Judge

# An LLM gives no chances or ranges, so it is scored only on its peak, day and type.
UNASKED = ["p_new_high", *MOVES["upside"], *MOVES["drawdown"]]
SCORED = (
    *("uss_peak", "uss_day", "uss_peak_vs_week_one", "uss_day_vs_week_one"),
    *("smape_peak", "smape_day", "peak_price_mae", "day_mae", "type_accuracy", "type_macro_f1"),
)


def rule(judge: Judge, name: str) -> Frame:
    """A baseline's holdout beliefs, whether or not the parameters list it."""
    parts = [(judge.examples.loc[f.train], judge.examples.loc[f.valid]) for f in judge.folds]
    return judge.task.model(name, {}).cross_validate(parts, 0).beliefs


def believed(run: Run, targets: Frame, median: Frame) -> Frame:
    """The median baseline's beliefs, with each valid answer in place of its point forecasts."""
    beliefs = median.copy()
    for row, target in targets["id"].items():
        if answer := run.attempts[target][-1].answer:
            points = [
                answer.pred_peak_pct,
                answer.pred_peak_day,
                *(float(kind == answer.pred_type) for kind in TYPES),
            ]
            beliefs.loc[row, ["peak_pct", "peak_day", *TYPE]] = points
    return beliefs


def joined(
    scores: Mapping[str, Any], judge: Judge, llms: Mapping[str, Frame], rivals: Mapping[str, Frame]
) -> dict[str, Any]:
    """The task's scorecard with a row for each LLM, and its tests against each rival."""
    task, dates = judge.task, judge.truth["dated"]
    card = scorecard(
        [metric for metric in task.metrics if metric.name in SCORED],
        {name: judge.terms(beliefs) for name, beliefs in {**llms, **rivals}.items()},
        Sample(dates, task.unit, task.params.resamples, task.params.seed),
        [(name, rival) for name in llms for rival in rivals],
        {},
    )
    blank = {
        "holdout": {metric.name: math.nan for metric in task.metrics},
        "intervals": {metric.name: [math.nan] * 2 for metric in task.metrics if metric.headline},
    }
    tables = {
        part: _undefined(scores[part]) | {name: empty | card[part][name] for name in llms}
        for part, empty in blank.items()
    }
    return {**scores, **tables, "tests": [*scores["tests"], *card["tests"]]}


def marked(table: Frame, runs: Sequence[Run], targets: Frame) -> Frame:
    """The runs' forecast table, blank where it holds no LLM's forecast, and naming each failure."""
    ids = list(targets["id"])
    faults = [run.attempts[target][-1].fault for run in runs for target in ids]
    return table.assign(**dict.fromkeys(UNASKED, math.nan), id=ids * len(runs), failure=faults)


def _undefined(value: Any) -> Any:
    """JSON has null for an undefined score, and figures want NaN."""
    if isinstance(value, dict):
        return {name: _undefined(inner) for name, inner in value.items()}
    if isinstance(value, Sequence):
        return [_undefined(inner) for inner in value]
    return math.nan if value is None else value
