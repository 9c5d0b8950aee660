"""Logging a study's trials, against one `log_metric` call for each value."""

from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.common import development_rows, preset_task, row, timed
from ipocast.core.workspace import Workspace
from ipocast.evaluation.splits import cross_validation
from ipocast.tracking.records import Origin, trial_record
from ipocast.tracking.runs import Experiment
from ipocast.tracking.store import Store
from ipocast.training.judging import Judge
from ipocast.training.lab import Lab
from ipocast.training.pool import open_pool
from ipocast.training.search import search


def measure():
    task = preset_task("peak", "paper")
    examples = development_rows(task, "us-104")
    judge = Judge(task, examples, cross_validation(examples, task.params.folds))
    # A real study, with fold scores and the paper's 120 epochs of curves.
    model = task.model("lstm", {"hidden": 4, "epochs": 120, "patience": None})
    with open_pool(1) as pool:
        trials = search(model, 4, Lab(examples, pool), judge, lambda _: None).trials
    origin = Origin(
        market="bench", simulated=False, task="peak", data="a", code="b", entries={"lstm": {}}
    )
    records = [trial_record(origin, "lstm", asdict(trial)) for trial in trials]

    with TemporaryDirectory() as folder:
        experiment = Experiment(Store(Workspace(Path(folder)), create=True), origin)
        client = experiment.client

        def plainly():
            for record in records:
                run = client.create_run(experiment.id).info.run_id
                for name, value in record.params.items():
                    client.log_param(run, name, value)
                for name, series in record.metrics.items():
                    for step, value in enumerate(series if isinstance(series, list) else [series]):
                        client.log_metric(run, name, value, step=step)
                client.set_terminated(run)

        rival, _ = timed(plainly)
        ours, _ = timed(lambda: [experiment.log(record) for record in records])
    return [row("Logging a study's metrics", ours, rival, 10)]
