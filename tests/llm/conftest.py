import pytest

from ipocast.llm import client
from ipocast.llm.cache import Cache
from ipocast.llm.records import Step, steps
from ipocast.training.holdout import holdout_judge
from tests.llm.provider import KEY, PRESET, Provider
from tests.support import labelled, small_market, small_task


@pytest.fixture
def provider(monkeypatch):
    monkeypatch.setattr(client, "FIRST_WAIT", 0)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for settings in PRESET["models"].values():
        if "key_env" in settings:
            monkeypatch.setenv(settings["key_env"], KEY)
    server = Provider()
    yield server
    server.stop()


@pytest.fixture
def cache(tmp_path):
    return Cache(tmp_path / "llm.db", budget=100)


@pytest.fixture(scope="session")
def judge():
    task = small_task("peak")
    return holdout_judge(task, labelled(task, small_market()), False)


@pytest.fixture(scope="session")
def holdout(judge):
    return steps(judge)


@pytest.fixture(scope="session")
def pair(holdout):
    """A holdout of two listings, with ten references."""
    return [Step(holdout[0].train[:10], holdout[0].valid[:2])]
