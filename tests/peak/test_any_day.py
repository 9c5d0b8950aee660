import numpy as np
import pandas as pd
import pytest

from ipocast.core.model import OUTCOME, blind, columns
from ipocast.market.market import Market
from ipocast.peak.beliefs import forecast
from tests.support import labelled, small_market, small_task, tuned

TASK = small_task("peak any_day")


@pytest.fixture(scope="module")
def examples():
    return labelled(TASK, small_market())


def test_day_five_has_the_tasks_own_anchors_and_outcomes(examples):
    own = labelled(small_task("peak"), small_market())
    names = ["ticker", "as_of", "high", "high_day", "low", "close", *columns(examples, OUTCOME)]
    fifth = examples.loc[examples["day"] == 5, names].reset_index(drop=True)
    pd.testing.assert_frame_equal(fifth, own[names])


def test_outcomes_match_a_plain_reading_of_the_bars(examples):
    bars = small_market().tables["bars"]
    for row in examples.sample(40, random_state=0).itertuples():
        month = bars[
            (bars["ticker"] == row.ticker) & bars["date"].between(row.listing_date, row.known_at)
        ]
        seen, later = month[month["date"] <= row.as_of], month[month["date"] > row.as_of]
        assert row.actual_new_high == (later["high"].max() > seen["high"].max())
        assert row.actual_upside == pytest.approx(later["high"].max() / seen["close"].iloc[-1] - 1)


def test_no_forecast_contradicts_the_days_so_far(examples):
    model, rows = TASK.model("ridge", {}), blind(examples[examples["holdout"]])
    made = forecast(model.predict(model.fit(examples[~examples["holdout"]], 0), rows), rows)
    assert set(rows["day"]) >= set(range(1, 21))
    assert (made["peak_pct"] >= rows["high"] - 1).all()
    assert (made["peak_day"] == rows["high_day"])[made["peak_day"] <= rows["day"]].all()
    assert (made["peak_day"] <= rows["window_days"]).all()
    width = (made["upside_q90"] - made["upside_q10"]).groupby(rows["day"]).median()
    assert (np.diff(width[[5, 12, 19]]) < 0).all()


def test_it_beats_its_rule_in_cross_validation(examples):
    tuning = tuned(TASK, examples)
    assert tuning.plan.selected == "ridge"
    assert tuning.scores["so_far"]["pooled"]["skill"] == pytest.approx(0, abs=1e-9)
    assert tuning.scores["ridge"]["pooled"]["skill"] > 0.1


def test_a_live_forecast_has_the_features_that_training_has_for_that_day(examples):
    live = TASK.current(small_market().cut("2024-12-23")).drop(columns="bars")
    live = live[live["excluded"] == ""]
    assert len(set(live["day"])) > 1
    assert 5 not in set(live["day"])
    same = live[list(TASK.keys)].merge(examples)
    pd.testing.assert_frame_equal(
        live.filter(regex="^x_").reset_index(drop=True), same.filter(regex="^x_")
    )


def test_nothing_is_open_when_no_listing_is_young():
    market = small_market()
    old = market.tables["ipos"][:20]
    assert TASK.current(Market(market.config, {**market.tables, "ipos": old})).empty
