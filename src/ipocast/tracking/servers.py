"""MLflow's own servers, started light and on loopback."""

import os
import socket
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import NoReturn

from ipocast.core.console import say
from ipocast.core.errors import InputError
from ipocast.tracking.registry import Registry
from ipocast.tracking.store import Store

HOST = "127.0.0.1"


def run_ui(store: Store, port: int) -> NoReturn:
    if store.remote:
        say(f"The runs and models are on the MLflow server. Its UI is at {store.address}")
        sys.exit(0)
    _check_free(port)
    experiments = store.client.search_experiments(
        filter_string="name != 'Default'", order_by=["name"]
    )
    say(f"The MLflow UI is starting at http://{HOST}:{port}. Ctrl-C stops it.")
    for experiment in experiments:
        page = f"experiments/{experiment.experiment_id}/runs?workflowType=machine_learning"
        say(f"{experiment.name}: http://{HOST}:{port}/#/{page}")
    light = ["--no-serve-artifacts", "--app-name", "ipocast", "--uvicorn-opts", "--log-level error"]
    _become(store, port, "server", "--backend-store-uri", store.uri, *light)


def run_model(registry: Registry, number: int, port: int, variables: Mapping[str, str]) -> NoReturn:
    _check_free(port)
    say(f"Starting. POST raw rows to http://{HOST}:{port}/invocations. Ctrl-C stops it.")
    os.environ.update(variables)
    uri = f"models:/{registry.name}/{number}"
    _become(registry.store, port, "models", "serve", "--model-uri", uri, "--env-manager", "local")


def _check_free(port: int) -> None:
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        raise InputError(f"port {port} is taken: choose another with --port") from error


def _become(store: Store, port: int, *command: str) -> NoReturn:
    light = {
        "MLFLOW_TRACKING_URI": store.uri,
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        "PYTHONWARNINGS": "ignore",
        "UVICORN_LOG_LEVEL": "error",
    }
    # MLflow starts its workers by name, and they must be this environment's.
    light["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    # MLflow's notes on its own start-up go to standard output, and its errors do not.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    place = ["--host", HOST, "--port", str(port), "--workers", "1"]
    os.execve(
        sys.executable, [sys.executable, "-m", "mlflow", *command, *place], os.environ | light
    )
