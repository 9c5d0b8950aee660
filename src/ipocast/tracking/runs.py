"""Writing records as MLflow runs, each exactly once."""

import getpass
import json
import math
import os
from importlib.metadata import version

from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param, RunInfo, ViewType

from ipocast.core.console import titled
from ipocast.core.files import FORMAT, check_format, digest
from ipocast.tracking.records import Origin, Record
from ipocast.tracking.store import Store

KEY, LINEAGE, COLUMNS = "ipocast.key", "ipocast.lineage", "ipocast.columns"


class Experiment:
    """The experiment of one market and task. A run that was cut short is completed in place."""

    def __init__(self, store: Store, origin: Origin) -> None:
        self.store, self.client, self.origin = store, store.client, origin
        self.lineage = digest(origin.data, origin.code)
        with store.lock:
            self.id = self._open()
        self.runs = self._search(f"tags.`{LINEAGE}` = '{self.lineage}'")

    def _open(self) -> str:
        name = self.origin.name
        if found := self.client.get_experiment_by_name(name):
            check_format(int(found.tags.get("ipocast.format", FORMAT)), f"the experiment {name}")
            if found.lifecycle_stage != "active":
                self.client.restore_experiment(found.experiment_id)
            return str(found.experiment_id)
        kind = "Simulated" if self.origin.simulated else "Real"
        note = (
            f"{kind} data. A study holds a model's trials; the run with its bare name, its holdout."
        )
        tags = {
            "ipocast.format": str(FORMAT),
            "mlflow.experimentKind": "custom_model_development",
            "mlflow.note.content": note,
            COLUMNS: " ".join(self.origin.columns),
        }
        return str(self.client.create_experiment(name, self.store.artifact_location(name), tags))

    def _search(self, condition: str) -> dict[str, RunInfo]:
        runs = self.client.search_runs([self.id], condition, ViewType.ALL, max_results=50_000)
        return {run.data.tags[KEY]: run.info for run in runs if KEY in run.data.tags}

    def begin(self, record: Record, parent: str | None = None) -> str:
        """The id of the record's run, which is created if the store lacks it."""
        with self.store.lock:
            if record.key not in self.runs:
                # Another command may have added it since we last looked.
                self.runs |= self._search(f"tags.`{KEY}` = '{record.key}'")
            if record.key not in self.runs:
                tags = self._tags(record) | ({"mlflow.parentRunId": parent} if parent else {})
                moment = self.origin.moment
                name = titled(
                    f"{moment}: {record.name}" if moment else record.name, self.origin.simulated
                )
                self.runs[record.key] = self.client.create_run(self.id, None, tags, name).info
        return str(self.runs[record.key].run_id)

    def log(self, record: Record, parent: str | None = None) -> str:
        """Make sure that the store holds the whole record, and return its run's id."""
        with self.store.lock:
            run = self.begin(record, parent)
            info = self.runs[record.key]
            # A run that the user deleted stays deleted.
            if info.status != "FINISHED" and info.lifecycle_stage == "active":
                self._fill(run, record, info.start_time)
                self.client.set_terminated(run)
                self.runs[record.key] = info._copy_with_overrides(status="FINISHED")
        return run

    def _fill(self, run: str, record: Record, started: int) -> None:
        # With the run's own start as their time, metrics that are logged again are no new rows.
        metrics = [
            Metric(name, value, started, step + isinstance(series, list))
            for name, series in record.metrics.items()
            for step, value in enumerate(series if isinstance(series, list) else [series])
            if value is not None and math.isfinite(value)
        ]
        params = [Param(name, str(value)) for name, value in record.params.items()]
        self.client.log_batch(run, metrics, params)
        source = json.dumps({"uri": f"data/processed/{self.origin.task}"})
        inputs = [
            DatasetInput(
                Dataset(f"{self.origin.name}-{role}", hash_, "local", source),
                [InputTag("mlflow.data.context", role)],
            )
            for role, hash_ in record.datasets.items()
        ]
        self.client.log_inputs(run, inputs)
        for path, folder in record.artifacts.items():
            add = self.client.log_artifacts if path.is_dir() else self.client.log_artifact
            add(run, str(path), folder)

    def _tags(self, record: Record) -> dict[str, str]:
        tags = {
            KEY: record.key,
            LINEAGE: self.lineage,
            "mlflow.user": getpass.getuser(),
            "mlflow.source.name": "ipocast",
            "code_version": f"{version('ipocast')}+{self.origin.code}",
            "data_hash": self.origin.data,
            "data": "simulated" if self.origin.simulated else "real",
            "moment": self.origin.moment or None,
            "dvc_experiment": os.environ.get("DVC_EXP_NAME"),
            **record.tags,
        }
        return {name: str(value) for name, value in tags.items() if value is not None}

    def close_abandoned(self) -> None:
        """Mark as killed the runs of a search that was stopped and never taken up again."""
        # On a server, a run that is under way may be a colleague's.
        own = f" and tags.`mlflow.user` = '{getpass.getuser()}'" * self.store.remote
        for info in self._search("attributes.status = 'RUNNING'" + own).values():
            if info.lifecycle_stage == "active":
                self.client.set_terminated(info.run_id, "KILLED")
