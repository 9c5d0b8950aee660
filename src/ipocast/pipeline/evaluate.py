"""A task's holdout: forecasts, scores and figures, and the model to register."""

from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from ipocast.core.files import digest, read_json, write_json
from ipocast.core.model import Frame
from ipocast.core.task import Task
from ipocast.core.workspace import Workspace
from ipocast.market.config import MarketConfig
from ipocast.market.export import write_csv
from ipocast.market.reader import read_market
from ipocast.pipeline.scores import forecast_table, headline_metrics, holdout_scores
from ipocast.reporting.scoreboard import frame_findings
from ipocast.serving.bundle import save_bundle
from ipocast.training.holdout import holdout_judge, walk
from ipocast.training.lab import Lab, open_journal
from ipocast.training.plan import Plan
from ipocast.training.pool import open_pool
from ipocast.training.results import Results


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
        scores = holdout_scores(about, plan, judge, terms, cv)
        out_of_fold = _frames(tuning / "calibrated")
        results = Results(config, plan, lab, judge, beliefs, terms, out_of_fold, scores, forecaster)
        findings = frame_findings(scores, task.findings(results))

    findings.save(reports / "findings.json", reports / "figures", config.simulated)
    write_json(reports / "scores.json", scores)
    write_json(reports / "metrics.json", headline_metrics(scores))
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
