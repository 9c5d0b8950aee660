"""Running commands and servers as a user would."""

import io
import json
import os
import re
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
import pandas as pd
import yaml

from ipocast.market.writer import write_market
from ipocast.pipeline.creation import create
from tests.support import small_market, small_params

DOCS = Path(__file__).parents[2] / "docs"
# Workspaces are trained on the market as it stood on this Friday, and the rest arrives later.
TODAY = "2025-01-31"
ENVIRONMENT = {name: value for name, value in os.environ.items() if "MLFLOW" not in name} | {
    "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
    "MLFLOW_DISABLE_TELEMETRY": "true",
}


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def table(self):
        assert self.code == 0, self.err
        return pd.read_csv(io.StringIO(self.out), keep_default_na=False, na_values=[])


def shell(folder, command, check=True, **options):
    done = subprocess.run(
        command,
        cwd=folder,
        env=ENVIRONMENT,
        shell=isinstance(command, str),
        capture_output=True,
        text=True,
        **options,
    )
    assert not (check and done.returncode), done.stdout + done.stderr
    return Outcome(done.returncode, done.stdout, done.stderr)


def repro(folder):
    """The stages that ran."""
    return re.findall(r"Running stage '(.*)'", shell(folder, "dvc repro").out)


def make_workspace(parent, tasks):
    write_market(small_market().cut(TODAY), parent / "market")
    create(folder := parent / "workspace", parent / "market", "quick")
    set_params(folder, tasks=list(tasks), workers=1, **{task: small_params(task) for task in tasks})
    shell(folder, "git -c user.name=test -c user.email=test@localhost commit -am small")
    return folder


def set_params(folder, **changes):
    path = folder / "params.yaml"
    path.write_text(yaml.safe_dump(yaml.safe_load(path.read_text()) | changes, sort_keys=False))


def query(folder, sql):
    with closing(sqlite3.connect(folder / "mlruns" / "mlflow.db", timeout=30)) as database:
        return database.execute(sql).fetchall()


def contents(folder):
    """What the store holds, without ids or times, so that two stores can be compared."""
    per_run = "SELECT name, status, key, value{} FROM runs JOIN {} USING (run_uuid)"
    return {
        "runs": sorted(query(folder, "SELECT name, status FROM runs")),
        "metrics": sorted(query(folder, per_run.format(", step", "metrics"))),
        "params": sorted(query(folder, per_run.format("", "params"))),
        "versions": sorted(query(folder, "SELECT name, version FROM model_versions")),
        "aliases": sorted(
            query(folder, "SELECT name, alias, version FROM registered_model_aliases")
        ),
    }


def logged(folder):
    """The ticker of each peak forecast in the log."""
    with closing(sqlite3.connect(folder / "forecasts.db")) as database:
        rows = database.execute("SELECT forecast FROM forecasts WHERE model LIKE 'demo-peak%'")
        return sorted(json.loads(forecast)["ticker"] for [forecast] in rows)


def blocks(page, language):
    """The code blocks of a page of the docs."""
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)


@contextmanager
def running(folder, command):
    """A command in a process group of its own, which is killed outright at the end."""
    process = subprocess.Popen(
        f"exec env {command}", cwd=folder, env=ENVIRONMENT, shell=True, start_new_session=True
    )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@contextmanager
def server(folder, command):
    """Start a command on a free loopback port, and yield its address once it answers."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    def answers():
        assert process.poll() is None
        with suppress(httpx.TransportError):
            return httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success

    with running(folder, f"{command} --port {port}") as process:
        wait_for(answers)
        yield f"http://127.0.0.1:{port}"
