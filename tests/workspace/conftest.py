"""Real workspaces, built once by `dvc repro` on a small simulated market."""

import shutil
import sys

import pytest

from ipocast.cli.main import main
from ipocast.core.catalog import TASKS
from tests.workspace.driving import Outcome, make_workspace, repro


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    # Keep each workspace's tests on one worker, so that it is built once.
    for item in items:
        for name in {"trained", "trained_peak"} & set(item.fixturenames):
            item.add_marker(pytest.mark.xdist_group(name))


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """Every task. Tests leave it as it is."""
    folder = make_workspace(tmp_path_factory.mktemp("all"), TASKS)
    repro(folder)
    return folder


@pytest.fixture(scope="session")
def trained_peak(tmp_path_factory):
    folder = make_workspace(tmp_path_factory.mktemp("peak"), ["peak"])
    repro(folder)
    return folder


def _copy(folder, tmp_path, monkeypatch):
    copy = shutil.copytree(folder, tmp_path / "a copy")
    monkeypatch.chdir(copy)
    return copy


@pytest.fixture
def workspace(trained, tmp_path, monkeypatch):
    """A copy to change, which is also the current folder."""
    return _copy(trained, tmp_path, monkeypatch)


@pytest.fixture
def peak_workspace(trained_peak, tmp_path, monkeypatch):
    return _copy(trained_peak, tmp_path, monkeypatch)


@pytest.fixture
def ipocast(capsys, monkeypatch):
    """Run a command in this process, which saves importing everything again."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["ipocast", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        return Outcome(stop.value.code or 0, *capsys.readouterr())

    return run
