"""`python -m benchmarks.commands WORKSPACE`: each command and interface, on a trained workspace.

It works on a copy and its local store, so nothing is promoted or logged anywhere else.
"""

import json
import os
import shutil
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import mlflow
import numpy as np
import psutil

from benchmarks.common import timed, watched
from ipocast.core.console import print_table
from ipocast.core.workspace import Workspace
from ipocast.serving.choosing import registered, version_for
from tests.workspace.driving import server

REPEATS = 25


def commands(workspace, tasks):
    yield from (
        "ipocast --help",
        "dvc repro",
        f"ipocast check {workspace.market}",
        "ipocast models",
    )
    for task in tasks:
        yield f"ipocast predict {task}"
        yield f"ipocast predict {task} --since 1990-01-01"
        yield f"ipocast promote {task} --force"
    if "issuance" in tasks:
        yield "ipocast explain issuance 1"
    if "peak" in tasks:
        yield "ipocast prompts"
    yield from ("ipocast monitor", "ipocast watch")
    yield from (f"ipocast {command} {tasks[0]}" for command in ("history", "rollback"))


def median_seconds(work):
    return float(np.median([timed(work)[0] for _ in range(REPEATS)]))


def interfaces(folder, task, registry):
    """The model's own sample request, in this process and over HTTP."""
    uri = f"models:/{registry.name}/{version_for(registry)}"
    model = mlflow.pyfunc.load_model(uri)
    rows = model.input_example
    yield f"Python, {task}", median_seconds(lambda: model.predict(rows)), None
    body, start = {"dataframe_records": json.loads(rows.to_json(orient="records"))}, time.time()
    with server(folder, f"ipocast serve {task}") as url, httpx.Client(trust_env=False) as client:
        yield f"ipocast serve {task}, to start", time.time() - start, None

        def ask():
            client.post(f"{url}/invocations", json=body, timeout=120).raise_for_status()

        yield f"HTTP, {task}, first", timed(ask)[0], None
        seconds, servers = median_seconds(ask), psutil.Process().children(recursive=True)
        yield f"HTTP, {task}", seconds, sum(p.memory_info().rss for p in servers) / 1e9


def measure(folder):
    registries = registered(workspace := Workspace(folder))
    watched(["dvc", "repro"], folder)  # a copy's files have new times, so DVC hashes them again
    for command in commands(workspace, sorted(registries)):
        yield command.replace(str(workspace.market), "PATH"), *watched(command.split(), folder)[""]
    for task, registry in sorted(registries.items()):
        yield from interfaces(folder, task, registry)


if __name__ == "__main__":
    os.environ.pop("MLFLOW_TRACKING_URI", None)  # or the forced promotions would be a team's own
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    with TemporaryDirectory() as scratch:
        found = list(measure(shutil.copytree(sys.argv[1], Path(scratch) / "workspace")))
    rows = (
        [what, f"{seconds:.3f}", f"{size:.2f}" if size else ""] for what, seconds, size in found
    )
    print_table(["what", "seconds", "gigabytes"], rows)
