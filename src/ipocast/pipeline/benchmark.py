"""The LLM stage's work, when it has any: ask, score, and write `reports/llm`."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from ipocast.core.catalog import load_task
from ipocast.core.errors import InputError
from ipocast.core.files import digest, read_json, write_json
from ipocast.core.workspace import Workspace
from ipocast.llm.asking import ask
from ipocast.llm.cache import Cache
from ipocast.llm.files import imported
from ipocast.llm.findings import findings
from ipocast.llm.params import LlmParams
from ipocast.llm.prompt import TEMPLATE
from ipocast.llm.records import all_targets, steps
from ipocast.llm.replies import Run
from ipocast.llm.scoring import believed, joined, marked, rule
from ipocast.market.export import write_csv
from ipocast.pipeline.llm import TASK, check_ready, extension, reply_files
from ipocast.pipeline.scores import forecast_table
from ipocast.serving.bundle import Bundle
from ipocast.training.holdout import holdout_judge
from ipocast.training.judging import Judge


def holdout_of(workspace: Workspace) -> Judge:
    check_ready(workspace)
    folder = workspace.processed(TASK)
    examples, about = pd.read_parquet(folder / "examples.parquet"), read_json(folder / "about.json")
    return holdout_judge(load_task(TASK, workspace.sections[TASK]), examples, about["given"])


def benchmark(workspace: Workspace, params: LlmParams) -> list[str]:
    """Score each model that answers for the whole holdout, and return the others' errors."""
    judge, folder = holdout_of(workspace), extension(workspace, TASK)
    holdout, cache = steps(judge), Cache(workspace.home / "llm.db", params.budget)
    targets = all_targets(holdout)
    runs: list[Run] = []
    errors = []
    for name in dict.fromkeys(params.run):
        try:
            runs += ask(name, params.models[name], holdout, cache, params.attempts)
        except InputError as error:
            errors.append(f"llm.models.{name}: {error}")
    for path in reply_files(workspace):
        try:
            runs.append(imported(path, targets))
        except InputError as error:
            errors.append(str(error))

    scores = read_json(workspace.reports(TASK) / "scores.json")
    selected, simulated = scores["plan"]["selected"], scores["market"]["simulated"]
    if runs:
        rivals = {name: rule(judge, name) for name in ("median", "week_one")}
        rivals[selected] = Bundle(workspace.models(TASK) / "final").holdout(selected)
        beliefs = {run.name: believed(run, targets, rivals["median"]) for run in runs}
        write_json(folder / "scores.json", scores := joined(scores, judge, beliefs, rivals))
        table = forecast_table(judge, beliefs, selected, simulated)
        write_csv(marked(table, runs, targets), folder / "holdout.csv")
        _save_runs(folder, runs)
    findings(scores, runs, errors).save(folder / "findings.json", folder / "figures", simulated)
    return errors


def _save_runs(folder: Path, runs: Sequence[Run]) -> None:
    """Each run's prompts and replies, and a small index that `publish` reads every time."""
    (folder / "prompt.txt").write_text(TEMPLATE, "utf-8")
    index = {}
    for run in runs:
        file, whole = f"runs/{run.name.partition(':')[2]}.json", run.model_dump(mode="json")
        write_json(folder / file, whole["attempts"])
        index[run.name] = {
            "key": digest(whole),
            "file": file,
            "settings": run.settings,
            "totals": run.totals,
        }
    write_json(folder / "runs.json", index)
