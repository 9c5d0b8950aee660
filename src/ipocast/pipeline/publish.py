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
from ipocast.tracking.records import Origin, final_record, study_record, trial_record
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
    say("Next: open reports/index.html, or run `ipocast ui`.")


def _publish(workspace: Workspace, store: Store, task: str) -> None:
    reports, models = workspace.reports(task), workspace.models(task)
    tuning, scores = (
        read_json(models / "tuning" / "studies.json"),
        read_json(reports / "scores.json"),
    )
    origin, selected = Origin(**tuning["origin"]), scores["plan"]["selected"]
    experiment = Experiment(store, origin)
    for model, study in tuning["studies"].items():
        record = study_record(origin, model, study)
        for trial in study["trials"]:
            experiment.log(trial_record(origin, model, trial), parent=experiment.begin(record))
        experiment.log(record)
    # The selected model goes last, so that it heads the list of runs.
    for model in sorted(scores["holdout"], key=lambda name: name == selected):
        record = final_record(origin, model, scores, reports, models)
        run = experiment.log(record)
    experiment.close_abandoned()

    registry = Registry(store, origin.name)
    version = registry.find(record.key)
    if version is None:
        version = _register(registry, run, record.key, scores, models)
    registry.stamp(version)
    # An experiment is a what-if: it is recorded, and changes nothing that users forecast with.
    moved = "DVC_EXP_NAME" not in os.environ
    if moved:
        registry.point(CHALLENGER, version)
    scores = publish_llms(experiment, extension(workspace, task)) or scores
    console.print(terminal_leaderboard(scores))
    say(f"{origin.name} version {version} is {selected}{', the challenger' * moved}.\n")


def _register(registry: Registry, run: str, key: str, scores: dict[str, Any], models: Path) -> int:
    from ipocast.serving.pyfunc import package

    with TemporaryDirectory() as scratch:
        package(models / "final", folder := Path(scratch) / "model")
        return registry.register(run, key, folder, scores, (models / "card.md").read_text("utf-8"))
