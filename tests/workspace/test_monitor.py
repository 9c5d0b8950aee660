import sqlite3
from contextlib import closing

import pandas as pd
import pytest

from ipocast.core.catalog import TASKS
from ipocast.core.workspace import Workspace
from ipocast.market.writer import write_market
from ipocast.serving.cases import in_market
from ipocast.serving.choosing import choose
from ipocast.serving.ledger import Ledger
from ipocast.serving.record import match
from tests.support import small_market, small_task
from tests.workspace.driving import TODAY, contents, logged


@pytest.fixture
def later(tmp_path):
    write_market(small_market(), tmp_path / "later")
    return tmp_path / "later"


def live_through(task, spoil=None):
    """Log what a user would have who forecast every example as it came."""
    workspace = Workspace.find()
    predictor = choose(workspace, task)
    examples = in_market(predictor, small_market(), pd.Timestamp(TODAY))[0].examples.assign(
        open=True
    )
    predictor.forecast(spoil(examples) if spoil else examples, {}, Ledger(workspace.ledger))


def test_only_live_forecasts_are_logged_and_each_once(peak_workspace, ipocast):
    ledger = Ledger(peak_workspace / "forecasts.db")
    live = ipocast("predict", "peak").table
    ipocast("predict", "peak")
    assert logged(peak_workspace) == sorted(live["ticker"])
    assert len(ipocast("predict", "peak", "--since", "2024-01-01").table) > 20
    assert set(logged(peak_workspace)) == set(live["ticker"])
    assert set(ledger.read("demo-peak any_day").entries["version"]) == {1}
    with closing(sqlite3.connect(ledger.path)) as database:
        with pytest.raises(sqlite3.IntegrityError, match="append-only"):
            database.execute("DELETE FROM forecasts")
        database.rollback()
        database.execute("PRAGMA user_version = 2")
    assert "forecasts.db is in format 2" in ipocast("monitor").err


def test_a_few_outcomes_are_too_few_to_tell(peak_workspace, ipocast, later):
    count = ipocast("predict", "peak").table["model"].str.contains("any_day").sum()
    assert f"Scored: 0. Awaiting an outcome: {count}." in ipocast("monitor").out
    outcome = ipocast("monitor", "--market", later)
    assert (outcome.code, "too few to tell" in outcome.out) == (0, True)
    assert f"Scored: {count}, " in outcome.out


@pytest.mark.parametrize("task", TASKS)
def test_a_sound_model_is_holding_and_the_verdict_is_logged_once(workspace, ipocast, later, task):
    live_through(task)
    for _ in range(2):
        outcome = ipocast("monitor", task, "--market", later)
        assert (outcome.code, ": holding" in outcome.out) == (0, True), outcome
    assert contents(workspace)["runs"].count(("monitor: holding (simulated)", "FINISHED")) == 1


def test_a_model_fed_spoilt_inputs_has_decayed_and_the_input_is_named(
    peak_workspace, ipocast, later
):
    live_through("peak", lambda examples: examples.assign(x_gap=9.0 * (examples["x_gap"] < 0.9)))
    outcome = ipocast("monitor", "--market", later)
    assert (outcome.code, ": decayed" in outcome.out) == (1, True)
    assert "Inputs that drifted: 1 of" in outcome.out
    assert ". gap 0." in outcome.out


def test_a_deal_whose_listing_slips_is_matched_and_a_reused_ticker_is_not():
    task = small_task("peak")
    task.slips = True
    listed = pd.to_datetime(["2019-05-01", "2025-03-20", "2025-12-01"]).as_unit("ns")
    examples = pd.DataFrame({"ticker": ["A", "A", "B"], "listing_date": listed, "offer_price": 9.0})
    logged = pd.DataFrame({"ticker": ["A", "B"], "listing_date": "2025-03-06", "offer_price": 9.0})
    assert match(task, logged, examples).to_dict() == {0: 1}
