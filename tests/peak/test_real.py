"""Reference values on the real markets."""

import numpy as np
import pandas as pd
import pytest

from ipocast.market.months import first_months
from ipocast.market.reader import read_market
from ipocast.training.holdout import holdout_judge
from tests.support import lab_of, labelled, small_task

TASK = small_task("peak")


def week_one_scores(examples, given):
    judge = holdout_judge(TASK, examples, given)
    beliefs = lab_of(examples).walk(TASK.model("week_one", {}), judge.folds, 0)().beliefs
    return judge.scores(judge.terms(beliefs))


def test_the_papers_104_listings(markets):
    examples = labelled(TASK, read_market(markets / "us-104"))
    assert list(examples["actual_path_type"].value_counts().sort_index()) == [66, 13, 15, 10]
    assert (examples.loc[examples["holdout"], "actual_peak_day"] <= 5).sum() == 18
    scores = week_one_scores(examples, given=True)
    assert (scores["uss_peak"], scores["uss_day"]) == pytest.approx((0.943, 0.771), abs=5e-4)


def test_the_bars_agree_with_the_papers_printed_dates(markets):
    market = read_market(markets / "us-104")
    months, examples = first_months(market), TASK.examples(market, None)
    path = markets.parent / "reference" / "peak-104-printed.csv"
    printed = pd.read_csv(path, keep_default_na=False).set_index("ticker").loc[examples["ticker"]]
    agreeing = [
        (
            months.dates[np.arange(104), examples[f"actual_{point}_day"].astype(int) - 1]
            == pd.to_datetime(printed[f"printed_{point}_date"]).to_numpy()
        ).sum()
        for point in ("peak", "trough")
    ]
    assert agreeing == [92, 98]


def test_the_week_one_rule_on_the_us_holdout(markets):
    examples = labelled(TASK, read_market(markets / "us", TASK.tables))
    assert (len(examples), examples["holdout"].sum()) == (2763, 443)
    scores = week_one_scores(examples, given=True)
    assert (scores["uss_peak"], scores["uss_day"]) == pytest.approx((0.697, 0.481), abs=5e-4)
