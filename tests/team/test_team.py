"""The same pipeline on a Dask cluster, an MLflow server over PostgreSQL, and an S3 store."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import pandas as pd
import pytest
from mlflow import MlflowClient

from ipocast.core.errors import InputError
from ipocast.training import cluster
from tests.support import small_params
from tests.team.services import HOST, KEYS, free_ports, listens, object_store, postgres
from tests.workspace import driving
from tests.workspace.driving import (
    make_workspace,
    query,
    repro,
    running,
    server,
    set_params,
    shell,
    wait_for,
)

BARE = ["ticker", "listing_date", "offer_price", "date", "open", "high", "low", "close", "volume"]
PEAK = small_params(
    "peak",
    models={
        "week_one": {},
        "forest": {"trials": 8, "trees": 100},
        "lstm": {"trials": 2, "epochs": 5},
    },
)


def dask_scheduler(port):
    quiet = f"--no-dashboard --dashboard-address {HOST}:0"
    return f"dask scheduler --host {HOST} --port {port} {quiet} 2> dask.log"


def dask_worker(port):
    """The command, less its number of threads."""
    quiet = f"--no-nanny --no-dashboard --dashboard-address {HOST}:0"
    return f"dask worker tcp://{HOST}:{port} --host {HOST} {quiet} 2>> workers.log --nthreads"


def workspace_in(folder, **changes):
    folder.mkdir()
    set_params(workspace := make_workspace(folder, ["peak"]), peak=PEAK, **changes)
    return workspace


@pytest.fixture(scope="module")
def laptop(tmp_path_factory):
    repro(workspace := workspace_in(tmp_path_factory.mktemp("team") / "laptop"))
    return workspace


def test_a_team_gets_a_laptops_results_through_every_fault(laptop, tmp_path, monkeypatch):
    [dask_port, nobody] = free_ports(2)
    scheduler = f"tcp://{HOST}:{dask_port}"
    first = workspace_in(tmp_path / "first", scheduler=scheduler)
    worker = f"{dask_worker(dask_port)} 1"

    def fails_with(message):
        outcome = shell(first, "dvc repro", check=False)
        assert message in outcome.err
        assert "Traceback" not in outcome.err

    with ExitStack() as stack:
        database = stack.enter_context(postgres())
        s3, bucket = stack.enter_context(object_store(tmp_path / "objects"))
        for name, value in KEYS.items():
            monkeypatch.setitem(driving.ENVIRONMENT, name, value)
        command = (
            f"MLFLOW_S3_ENDPOINT_URL={s3} MLFLOW_SERVER_ENABLE_JOB_EXECUTION=false "
            f"mlflow server --workers 1 --host {HOST} --backend-store-uri {database} "
            "--artifacts-destination s3://team/mlflow > mlflow.log 2>&1"
        )
        tracking = stack.enter_context(server(tmp_path, command))
        monkeypatch.setitem(
            driving.ENVIRONMENT, "MLFLOW_TRACKING_URI", f"http://me:secret@{HOST}:{nobody}"
        )
        fails_with(f"the MLflow server at http://{HOST}:{nobody} does not answer")
        monkeypatch.setitem(driving.ENVIRONMENT, "MLFLOW_TRACKING_URI", tracking)
        fails_with(f"no Dask scheduler answers at {scheduler}")

        stack.enter_context(running(tmp_path, dask_scheduler(dask_port)))
        wait_for(lambda: listens(dask_port))
        stack.enter_context(running(tmp_path, worker))
        with ThreadPoolExecutor(1) as background:
            with running(tmp_path, worker):
                wait_for(lambda: (tmp_path / "dask.log").read_text().count("Register worker") == 2)
                run = background.submit(repro, first)
                wait_for(lambda: run.done() or len(list(first.glob(".journal/peak/tune/*/*"))) >= 6)
            assert not (first / "models/peak/tuning/plan.json").exists()
            run.result()
        assert "Remove worker" in (tmp_path / "dask.log").read_text()
        holdout = "reports/peak/holdout.csv"
        assert (first / holdout).read_bytes() == (laptop / holdout).read_bytes()

        commit = "git add -A && git -c user.name=test -c user.email=test@localhost commit -m run"
        shell(
            first,
            f"dvc remote add -d shelf s3://team/dvc && dvc remote modify shelf endpointurl {s3}",
        )
        shell(first, f"dvc push && {commit}")
        shell(tmp_path, ["git", "clone", first, "second"])
        shell(second := tmp_path / "second", "ipocast promote peak && dvc pull")
        assert repro(second) == ["fingerprint", "publish"]
        forecast = shell(second, "ipocast predict peak")
        assert ": the champion" in forecast.err
        served = pd.read_parquet(second / "models/peak/final/request.parquet").filter(BARE)
        with server(second, "ipocast serve peak") as url:
            body = {"dataframe_records": served.to_dict("records")}
            reply = httpx.post(f"{url}/invocations", json=body, trust_env=False, timeout=60)
        # Bare bars find their prospectus, so the model has the serving workspace's market.
        assert reply.json()["predictions"][0]["note"] == "simulated"

        client = MlflowClient(tracking)
        runs = client.search_runs([client.get_experiment_by_name("demo-peak").experiment_id])
        held = sorted((run.info.run_name, run.info.status) for run in runs)
        assert held == sorted(query(laptop, "SELECT name, status FROM runs"))
        [version] = json.loads(shell(first, "ipocast models --json").out)
        assert version["aliases"] == ["challenger", "champion"]
        folders = bucket.list_objects_v2(Bucket="team", Delimiter="/")["CommonPrefixes"]
        assert {folder["Prefix"] for folder in folders} == {"dvc/", "mlflow/"}

    monkeypatch.undo()
    assert forecast.out == shell(laptop, "ipocast predict peak").out


def test_a_cluster_that_loses_every_worker_is_an_error_and_not_a_wait(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "DESERTED_SECONDS", 2)
    [port] = free_ports(1)
    address = f"tcp://{HOST}:{port}"
    scheduler, worker = dask_scheduler(port), dask_worker(port)
    with running(tmp_path, scheduler):
        with (
            running(tmp_path, f"{worker} 2"),
            pytest.raises(InputError, match="--nthreads 1"),
            cluster.open_cluster(address),
        ):
            pass
        with running(tmp_path, f"{worker} 1") as alone:
            wait_for(lambda: (tmp_path / "dask.log").read_text().count("Register worker") == 2)
            with (
                pytest.raises(InputError, match="lost its workers"),
                cluster.open_cluster(address) as pool,
            ):
                alone.kill()
                pool.submit(abs, -1).result(120)


def test_a_cluster_that_loses_its_scheduler_is_an_error_and_not_a_wait(tmp_path):
    [port] = free_ports(1)
    with (
        running(tmp_path, dask_scheduler(port)) as scheduler,
        running(tmp_path, f"{dask_worker(port)} 1"),
    ):
        wait_for(lambda: listens(port) and "Register worker" in (tmp_path / "dask.log").read_text())
        with (
            pytest.raises(InputError, match="lost its workers or its scheduler"),
            cluster.open_cluster(f"tcp://{HOST}:{port}") as pool,
        ):
            fit = pool.submit(time.sleep, 100)
            scheduler.kill()
            fit.result(90)
