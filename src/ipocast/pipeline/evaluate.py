"""A task's holdout: forecasts, scores and figures, and the model to register."""

from collections.abc import Mapping
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import Any

import pandas as pd

from ipocast.core.files import digest, read_json, write_json
from ipocast.core.model import AUXILIARY, OUTCOME, Frame, blind, columns
from ipocast.core.task import Task
from ipocast.core.workspace import Workspace
from ipocast.evaluation.scorecard import common_groups, scorecard
from ipocast.evaluation.uncertainty import Sample
from ipocast.market.config import MarketConfig
from ipocast.market.export import write_csv
from ipocast.market.reader import read_market
from ipocast.reporting.scoreboard import frame_findings
from ipocast.serving.bundle import save_bundle
from ipocast.training.holdout import development, holdout_judge, walk
from ipocast.training.judging import Judge
from ipocast.training.lab import Lab, open_journal
from ipocast.training.plan import Plan
from ipocast.training.pool import open_pool
from ipocast.training.results import Results

LEADERS = 3


def evaluate(workspace: Workspace, task: Task[Any]) -> None:
    reports = workspace.reports(task.path)
    about = read_json(workspace.processed(task.path) / "about.json")
    examples = pd.read_parquet(workspace.processed(task.path) / "examples.parquet")
    tuning, config = workspace.models(task.path) / "tuning", MarketConfig(**about["market"])
    plan, cv = Plan(**read_json(tuning / "plan.json")), read_json(tuning / "scores.json")
    code = workspace.fingerprint(task.name).read_text()
    journal = open_journal(
        workspace.root / ".journal" / task.path / "evaluate", digest(about["data"], code)
    )
    judge = holdout_judge(task, examples, about["given"])

    with open_pool(workspace.params.workers, workspace.params.scheduler) as pool:
        lab = Lab(examples, pool, journal)
        beliefs, forecaster = walk(plan, _frames(tuning / "raw"), judge, lab)
        terms = {model: judge.terms(frame) for model, frame in beliefs.items()}
        scores = _describe(task, about, plan, judge, cv) | _score(
            plan, judge, terms, cv, about["given"]
        )
        out_of_fold = _frames(tuning / "calibrated")
        results = Results(config, plan, lab, judge, beliefs, terms, out_of_fold, scores, forecaster)
        findings = frame_findings(scores, task.findings(results))

    findings.save(reports / "findings.json", reports / "figures", config.simulated)
    write_json(reports / "scores.json", scores)
    write_json(reports / "metrics.json", _metrics(scores))
    table = partial(forecast_table, judge, selected=plan.selected, simulated=config.simulated)
    write_csv(table(beliefs), reports / "holdout.csv")
    # A moment has many rows for each listing, so its long out-of-fold table stays in Parquet.
    if not task.moment:
        scored = {model: out_of_fold[model] for model in plan.shown if model in cv}
        write_csv(table(scored), reports / "out_of_fold.csv")
    market = read_market(workspace.raw, task.tables)
    save_bundle(workspace.models(task.path) / "final", results, market, code)


def _frames(folder: Path) -> dict[str, Frame]:
    return {path.stem: pd.read_parquet(path) for path in sorted(folder.glob("*.parquet"))}


def _describe(
    task: Task[Any], about: dict[str, Any], plan: Plan, judge: Judge, cv: dict[str, Any]
) -> dict[str, Any]:
    """All that the report and MLflow need to say what was scored, without importing the task."""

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


def _metrics(scores: dict[str, Any]) -> dict[str, Any]:
    """The few figures that `dvc metrics show` and `dvc exp show` have room for."""
    selected, selection = scores["plan"]["selected"], scores["metrics"][0]["name"]
    headline = [metric["name"] for metric in scores["metrics"] if metric["headline"]]
    return {
        "model": selected + " (simulated)" * scores["market"]["simulated"],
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
