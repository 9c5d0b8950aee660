"""Every choice for a task, made on its development rows and shown in MLflow as it goes."""

from dataclasses import asdict
from typing import Any

import pandas as pd

from ipocast.core.files import digest, digest_files, write_json
from ipocast.core.task import Task
from ipocast.core.workspace import Workspace
from ipocast.tracking.records import Origin, study_record, trial_record
from ipocast.tracking.runs import Experiment
from ipocast.tracking.store import Store
from ipocast.training import tuning
from ipocast.training.lab import Lab, open_journal
from ipocast.training.pool import open_pool
from ipocast.training.search import Trial


def tune(workspace: Workspace, task: Task[Any]) -> None:
    folder = workspace.models(task.path) / "tuning"
    examples = pd.read_parquet(path := workspace.processed(task.path) / "development.parquet")
    market, examples.attrs = examples.attrs, {}
    shared = task.params.model_dump(
        mode="json", exclude={"models", "moments", "explain", "resamples"}
    )
    origin = Origin(
        **market,
        task=task.name,
        moment=task.moment,
        data=digest_files(path),
        code=workspace.fingerprint(task.name).read_text(),
        columns=(f"cv_{task.metrics[0].name}", *(m.name for m in task.metrics if m.headline)),
        params=shared,
        entries={model: entry.model_dump() for model, entry in task.params.models.items()},
    )
    journal = open_journal(
        workspace.root / ".journal" / task.path / "tune", digest(origin.data, origin.code)
    )
    experiment = Experiment(Store(workspace, create=True), origin)

    def show(model: str, trial: Trial) -> None:
        study = experiment.begin(study_record(origin, model))
        experiment.log(trial_record(origin, model, asdict(trial)), parent=study)

    with open_pool(workspace.params.workers, workspace.params.scheduler) as pool:
        tuned = tuning.tune(task, Lab(examples, pool, journal), show)
    studies = {
        model: {"best": study.best, "trials": [asdict(trial) for trial in study.trials]}
        for model, study in tuned.studies.items()
    }
    for model, study in studies.items():
        experiment.log(study_record(origin, model, study))
    write_json(folder / "plan.json", tuned.plan.model_dump(mode="json"))
    write_json(folder / "scores.json", tuned.scores, exact=True)
    write_json(folder / "studies.json", {"origin": origin.model_dump(), "studies": studies})
    for kind, frames in (("raw", tuned.raw), ("calibrated", tuned.beliefs)):
        (folder / kind).mkdir(exist_ok=True)
        for model, beliefs in frames.items():
            beliefs.to_parquet(folder / kind / f"{model}.parquet")
