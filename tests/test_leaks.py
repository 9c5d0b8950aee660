"""Nothing sees the future or the holdout. Each check is also shown to catch a planted leak."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from ipocast.core.model import OUTCOME, blind, columns, features
from ipocast.market.reader import read_market
from ipocast.market.writer import write_market
from ipocast.training import holdout
from tests.support import PARTS, labelled, small_market, small_task, tuned, walked

each_task = pytest.mark.parametrize("name", PARTS)


def made_by(task, market, day):
    """The examples whose forecasts are made by a day, under their keys."""
    examples = task.examples(market, market)
    examples = examples[(examples["as_of"] <= day) & (examples["problem"] == "")]
    return examples.set_index(list(task.keys), drop=False).sort_index()


def check_features(task, market, cut, day):
    whole, early = made_by(task, market, day), made_by(task, cut, day)
    assert len(whole) > 20
    pd.testing.assert_frame_equal(early[features(early)], whole[features(whole)], rtol=1e-9)
    # An outcome is in the cut folder exactly when it is said to have been known.
    known = whole["known_at"] <= day
    outcomes = columns(whole, OUTCOME)
    assert not (early["known_at"] <= day)[~known].any()
    shared = known & early["known_at"].notna()
    assert shared.sum() >= known.sum() - 2
    pd.testing.assert_frame_equal(early.loc[shared, outcomes], whole.loc[shared, outcomes])


@each_task
@pytest.mark.parametrize("day", ["2023-03-15", "2024-11-29"])
def test_cutting_the_folder_changes_no_feature(name, day, tmp_path):
    write_market(small_market().cut(day), tmp_path)
    check_features(small_task(name), small_market(), read_market(tmp_path), pd.Timestamp(day))


@each_task
def test_cutting_the_real_folder_changes_no_feature(name, markets):
    task, day = small_task(name), pd.Timestamp("2021-06-25")
    market = read_market(markets / "us", task.tables)
    check_features(task, market, market.cut(day), day)


@each_task
def test_a_feature_scaled_by_the_whole_sample_is_caught(name):
    task, day = small_task(name), pd.Timestamp("2024-11-29")
    honest = task.examples

    def leaky(market, context):
        examples = honest(market, context)
        return examples.assign(x_leak=examples["as_of"].rank(pct=True))

    task.examples = leaky
    with pytest.raises(AssertionError, match="x_leak"):
        check_features(task, small_market(), small_market().cut(day), day)


HOLDOUT_FROM, CUT = pd.Timestamp("2024-06-01"), pd.Timestamp("2025-03-14")


def holdout_beliefs(task, market):
    examples = labelled(task, market, HOLDOUT_FROM)
    judge, beliefs, _ = walked(task, examples, tuned(task, examples))
    keys = pd.MultiIndex.from_frame(judge.truth[list(task.keys)])
    return pd.concat({model: frame.set_axis(keys) for model, frame in beliefs.items()})


def check_forecasts(task):
    early, whole = (holdout_beliefs(task, m) for m in (small_market().cut(CUT), small_market()))
    assert 40 < len(early) < len(whole)
    pd.testing.assert_frame_equal(early, whole.loc[early.index], rtol=1e-7)


@each_task
def test_cutting_the_folder_changes_no_holdout_forecast(name):
    check_forecasts(small_task(name))


def test_a_refit_that_trains_on_later_listings_is_caught(monkeypatch):
    honest = holdout.walk_forward

    def leaky(examples, rows, weeks):
        steps = honest(examples, rows, weeks)
        return [holdout.Fold(examples.index.difference(s.valid).to_numpy(), s.valid) for s in steps]

    monkeypatch.setattr(holdout, "walk_forward", leaky)
    with pytest.raises(AssertionError, match="different"):
        check_forecasts(small_task("peak"))


@cache
def shuffled_pair(name):
    examples = labelled(small_task(name), small_market())
    rows, outcomes = examples.index[examples["holdout"]], columns(examples, OUTCOME)
    shuffled = examples.copy()
    others = np.random.default_rng(0).permutation(rows)
    shuffled.loc[rows, outcomes] = examples.loc[others, outcomes].set_axis(rows)
    assert not shuffled.equals(examples)
    assert blind(shuffled).equals(blind(examples))
    return examples, shuffled


def check_choices(name, **how):
    first, second = (tuned(small_task(name), rows, **how) for rows in shuffled_pair(name))
    assert first.plan == second.plan, "the choices moved"
    assert repr(first.scores) == repr(second.scores), "the choices moved"


@each_task
def test_shuffling_the_holdouts_outcomes_changes_no_choice(name):
    check_choices(name)


def test_tuning_on_the_holdout_is_caught():
    with pytest.raises(AssertionError, match="the choices moved"):
        check_choices("peak", choose_on=lambda examples, given: examples)


@each_task
def test_facts_filed_after_listing_never_become_features(name, tmp_path):
    write_market(small_market(), tmp_path)
    ipos = pd.read_parquet(tmp_path / "ipos.parquet")
    ipos.assign(revenues=np.arange(len(ipos))).to_parquet(tmp_path / "ipos.parquet")
    (tmp_path / "companyfacts.json").write_text('{"cik": 1, "facts": {"Revenues": [1]}}')
    task, market = small_task(name), read_market(tmp_path)
    plain = task.examples(small_market(), small_market())
    assert features(task.examples(market, market)) == features(plain)
