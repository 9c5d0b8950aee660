"""Nothing is lost or duplicated, and no run stays RUNNING."""

import resource
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from ipocast.core.workspace import Workspace
from ipocast.serving.choosing import registry_for
from ipocast.tracking.promotion import History
from tests.workspace.driving import contents, make_workspace, repro, running, shell, wait_for

# Runs a command, and kills it outright just after the first call of one MLflow method.
KILLER = """
import os, sys, mlflow
from ipocast.cli.main import main
from ipocast.serving import gate
gate.loads = lambda *_: gate.Check(True, "not probed")
method = getattr(mlflow.MlflowClient, name := sys.argv.pop(1))
def fatal(*arguments, **options):
    method(*arguments, **options)
    os.kill(os.getpid(), 9)
setattr(mlflow.MlflowClient, name, fatal)
main()
"""


def killed_after(folder, method, *command):
    assert (
        shell(folder, ["python", "-c", KILLER, method, *command], check=False).code
        == -signal.SIGKILL
    )


def outputs(folder):
    files = [path for part in ("models", "reports") for path in (folder / part).rglob("*")]
    return {path.relative_to(folder): path.read_bytes() for path in files if path.is_file()}


def test_a_search_that_is_killed_resumes_to_the_same_bytes(trained_peak, tmp_path):
    folder = make_workspace(tmp_path, ["peak"])

    def journal():
        return {p: p.stat().st_mtime_ns for p in folder.glob(".journal/peak/tune/*/[!.]*")}

    with running(folder, "dvc repro"):
        wait_for(lambda: len(journal()) >= 8)
    done = journal()
    assert not (folder / "models/peak/tuning/plan.json").exists()
    assert "tune@peak" in repro(folder)
    assert done.items() < journal().items()
    assert outputs(folder) == outputs(trained_peak)
    assert contents(folder) == contents(trained_peak)


def test_publishing_survives_a_kill_at_each_step(peak_workspace, trained_peak, ipocast):
    shutil.rmtree(peak_workspace / "mlruns")
    for method in ("log_batch", "log_artifacts", "create_registered_model", "create_model_version"):
        killed_after(peak_workspace, method, "stage", "publish")
    shell(peak_workspace, "ipocast stage publish")
    assert contents(peak_workspace) == contents(trained_peak)
    assert set(ipocast("predict", "peak").table["model_version"]) == {1}


@pytest.mark.parametrize(
    ("method", "moved"), [("set_registered_model_tag", 0), ("set_registered_model_alias", 1)]
)
def test_a_killed_promotion_either_happened_on_the_record_or_did_not(peak_workspace, method, moved):
    killed_after(peak_workspace, method, "promote", "peak")
    registry = registry_for(Workspace.find(), "peak")
    assert ("champion" in registry.aliases) == moved
    assert [(move.kind, move.pending) for move in History(registry).moves()] == [
        ("promotion", False)
    ] * moved


def test_a_full_disk_is_a_clear_error_and_loses_nothing(peak_workspace, trained_peak):
    def full():
        # Every write fails as on a full disk, and no privilege is needed to arrange it.
        resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64))

    (peak_workspace / "kept.csv").write_text("mine")
    shell(peak_workspace, "ipocast predict peak")
    log = (peak_workspace / "forecasts.db").read_bytes()
    for command in ("predict peak --out kept.csv", "monitor", "stage report"):
        outcome = shell(peak_workspace, f"ipocast {command}", check=False, preexec_fn=full)
        assert (outcome.code, "Traceback" in outcome.err) == (2, False), outcome.err
    assert (peak_workspace / "kept.csv").read_text() == "mine"
    assert (peak_workspace / "forecasts.db").read_bytes() == log
    assert outputs(peak_workspace) == outputs(trained_peak)
    assert contents(peak_workspace) == contents(trained_peak)


def test_two_commands_at_once_add_everything_once(peak_workspace, trained_peak):
    shutil.rmtree(peak_workspace / "mlruns")
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(lambda _: shell(peak_workspace, "ipocast stage publish"), range(2)))
        assert contents(peak_workspace) == contents(trained_peak)
        list(threads.map(lambda _: shell(peak_workspace, "ipocast promote peak"), range(2)))
    assert len(History(registry_for(Workspace.find(), "peak")).moves()) == 1


def test_a_moved_workspace_still_opens_and_never_touches_its_old_place(
    peak_workspace, ipocast, tmp_path, monkeypatch
):
    shutil.rmtree(peak_workspace / "mlruns")
    shell(peak_workspace, "ipocast stage publish")
    monkeypatch.chdir(moved := peak_workspace.rename(tmp_path / "môved 50% on"))
    assert ipocast("promote", "peak").code == 0
    assert len(ipocast("predict", "peak", "--alias", "champion").table)
    assert registry_for(Workspace.find(), "peak").folder(1).is_relative_to(moved)
    assert ipocast("monitor").code == 0
    assert not peak_workspace.exists()


def test_a_fresh_clone_fills_the_store_without_training(peak_workspace, trained_peak, tmp_path):
    commit = "git add -A && git -c user.name=test -c user.email=test@localhost commit -m run"
    shell(peak_workspace, f"dvc remote add -d shelf {tmp_path / 'shelf'} && dvc push && {commit}")
    shell(tmp_path, ["git", "clone", peak_workspace, "clone"])
    shell(tmp_path / "clone", "dvc pull")
    assert repro(tmp_path / "clone") == ["fingerprint", "publish"]
    assert contents(tmp_path / "clone") == contents(trained_peak)
