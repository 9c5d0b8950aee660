"""What a task's holdout leaves on disk: its scores, and its table of forecasts."""

from collections.abc import Mapping
from itertools import combinations
from typing import Any

import pandas as pd

from ipocast.core.console import titled
from ipocast.core.model import AUXILIARY, OUTCOME, Frame, blind, columns
from ipocast.evaluation.scorecard import common_groups, scorecard
from ipocast.evaluation.uncertainty import Sample
from ipocast.training.holdout import development
from ipocast.training.judging import Judge
from ipocast.training.plan import Plan

LEADERS = 3


def holdout_scores(
    about: dict[str, Any], plan: Plan, judge: Judge, terms: Mapping[str, Frame], cv: dict[str, Any]
) -> dict[str, Any]:
    return _describe(about, plan, judge, cv) | _score(plan, judge, terms, cv, about["given"])


def _describe(
    about: dict[str, Any], plan: Plan, judge: Judge, cv: dict[str, Any]
) -> dict[str, Any]:
    """All that the report and MLflow need to say what was scored, without importing the task."""

    task = judge.task

    def span(rows: Frame) -> dict[str, Any]:
        first, last = (f"{day:%Y-%m-%d}" for day in rows["dated"].agg(["min", "max"]))
        return {"examples": len(rows), "first": first, "last": last}

    return about | {
        "task": task.name,
        "question": task.question,
        "limits": list(task.limits),
        "moment": task.moment,
        "unit": "forecasts" if task.variant else task.unit,
        "params": task.params.model_dump(mode="json"),
        "plan": plan.model_dump(mode="json"),
        "baselines": [name for name, model in task.candidates().items() if model.baseline],
        "metrics": [
            {"name": m.name, "label": m.label, "better": m.better, "headline": m.headline}
            for m in task.metrics
        ],
        "spans": {
            "development": span(development(judge.examples, about["given"])),
            "holdout": span(judge.truth),
            "all": span(judge.examples),
        },
        "refits": len(judge.folds),
        "cv": cv,
    }


def _score(
    plan: Plan, judge: Judge, terms: Mapping[str, Frame], cv: dict[str, Any], given: bool
) -> dict[str, Any]:
    task, selection = judge.task, judge.task.metrics[0]
    models = task.candidates()
    rivals = [n for n in terms if n in cv and not (n in models and models[n].baseline)]
    rivals.sort(key=lambda name: selection.cost(cv[name]["pooled"][selection.name]))
    networks = [name for name in rivals if name in models and models[name].stacked]
    leaders = list(dict.fromkeys([plan.selected, *rivals[:LEADERS], *networks]))
    pairs = [(name, plan.baseline) for name in terms if name != plan.baseline]
    pairs += [pair for pair in combinations(leaders, 2) if plan.baseline not in pair]
    scored = judge.truth.loc[terms[plan.selected].index]
    listings = scored.groupby(task.subject, sort=False).ngroup().to_numpy()
    sample = Sample(scored["dated"], task.unit, task.params.resamples, task.params.seed, listings)
    groups = common_groups(judge.truth, development(judge.examples, given)) | task.groups(
        judge.truth
    )
    return scorecard(task.metrics, terms, sample, pairs, groups)


def headline_metrics(scores: dict[str, Any]) -> dict[str, Any]:
    """The few figures that `dvc metrics show` and `dvc exp show` have room for."""
    selected, selection = scores["plan"]["selected"], scores["metrics"][0]["name"]
    headline = [metric["name"] for metric in scores["metrics"] if metric["headline"]]
    return {
        "model": titled(selected, scores["market"]["simulated"]),
        f"cv_{selection}": scores["cv"][selected]["pooled"][selection],
        **{name: scores["holdout"][selected][name] for name in headline},
    }


def forecast_table(
    judge: Judge, beliefs: Mapping[str, Frame], selected: str, simulated: bool
) -> Frame:
    """One long table: a row for each model and example, with the outcomes."""
    task, examples = judge.task, judge.examples
    outcomes = [name for name in columns(examples, OUTCOME) if not name.startswith(AUXILIARY)]
    tables = []
    for model, frame in beliefs.items():
        rows = examples.loc[frame.index]
        names = pd.DataFrame({"model": model, "selected": model == selected}, rows.index)
        forecast = task.forecast(frame, blind(rows), task.options)
        tables.append(
            pd.concat([names, rows[[*task.keys, "as_of"]], forecast, rows[outcomes]], axis=1)
        )
    table = pd.concat(tables, ignore_index=True)
    return table.assign(note="simulated") if simulated else table
