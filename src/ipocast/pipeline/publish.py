"""Adding to MLflow whatever runs and versions it lacks. Running it twice adds nothing."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ipocast.core.console import console, say
from ipocast.core.files import read_json
from ipocast.core.workspace import Workspace
from ipocast.pipeline.llm import extension, publish_llms, raise_errors
from ipocast.pipeline.stages import skipped
from ipocast.reporting.leaderboard import terminal_leaderboard
from ipocast.tracking.records import Origin, Record, final_record, study_record, trial_record
from ipocast.tracking.registry import CHALLENGER, Registry
from ipocast.tracking.runs import Experiment
from ipocast.tracking.store import Store


def publish(workspace: Workspace) -> None:
    store = Store(workspace, create=True)
    with store.lock:
        for task in workspace.params.tasks:
            if not skipped(workspace, task):
                _publish(workspace, store, task)
    raise_errors(workspace)
    if store.remote:
        say(f"Published to the MLflow server at {store.address}")
    say("Next: open reports/index.html, or run `ipocast ui`.")


def _log(
    workspace: Workspace, store: Store, path: str, also: str = ""
) -> tuple[Experiment, Record]:
    """A task's or a moment's studies, trials and final fits. Returns the selected model's."""
    reports, models = workspace.reports(path), workspace.models(path)
    tuning, scores = read_json(models / "tuning/studies.json"), read_json(reports / "scores.json")
    experiment = Experiment(store, origin := Origin(**tuning["origin"]))
    for model, study in tuning["studies"].items():
        record = study_record(origin, model, study)
        for trial in study["trials"]:
            experiment.log(trial_record(origin, model, trial), parent=experiment.begin(record))
        experiment.log(record)
    # The selected model goes last, so that it heads the list of runs.
    for model in sorted(scores["holdout"], key=lambda name: name == scores["plan"]["selected"]):
        experiment.log(record := final_record(origin, model, scores, reports, models, also))
    return experiment, record


def _publish(workspace: Workspace, store: Store, task: str) -> None:
    # A version carries its moments' models, so it is new whenever one of them is.
    moments = [_log(workspace, store, path)[1].key for path in workspace.moments(task)]
    experiment, record = _log(workspace, store, task, " ".join(moments))
    experiment.close_abandoned()
    scores = read_json(workspace.reports(task) / "scores.json")
    origin, selected = experiment.origin, scores["plan"]["selected"]

    registry = Registry(store, origin.name)
    version = registry.find(record.key)
    if version is None:
        version = _register(workspace, registry, experiment.begin(record), record.key, scores)
    registry.stamp(version)
    # An experiment is a what-if: it is recorded, and changes nothing that users forecast with.
    moved = "DVC_EXP_NAME" not in os.environ
    if moved:
        registry.point(CHALLENGER, version)
    scores = publish_llms(experiment, extension(workspace, task)) or scores
    console.print(terminal_leaderboard(scores))
    say(f"{origin.name} version {version} is {selected}{', the challenger' * moved}.\n")


def _register(
    workspace: Workspace, registry: Registry, run: str, key: str, scores: dict[str, Any]
) -> int:
    from ipocast.serving.package import package

    models = workspace.models(scores["task"])
    moments = [workspace.models(path) / "final" for path in workspace.moments(scores["task"])]
    with TemporaryDirectory() as scratch:
        package(models / "final", moments, folder := Path(scratch) / "model")
        return registry.register(run, key, folder, scores, (models / "card.md").read_text("utf-8"))
