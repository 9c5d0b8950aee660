"""Known facts of the real markets."""

import pytest

from ipocast.core.catalog import load_task
from ipocast.market.reader import read_market
from ipocast.underperformance.labels import BELOW, FROM_OPEN, RETURN
from tests.support import labelled


def examples(folder, **params):
    task = load_task("underperformance", {"models": {"base_rate": {}}} | params)
    return labelled(task, read_market(folder, task.tables))


@pytest.mark.parametrize(
    ("name", "known", "held"),
    [("us", 2763, 443), ("india", 644, 164), ("korea", 647, 158), ("saudi", 59, 12)],
)
def test_counts(markets, name, known, held):
    found = examples(markets / name)
    assert (len(found), found["holdout"].sum()) == (known, held)


def test_the_us_holdouts_rates_and_returns(markets):
    last, any_close = (
        examples(markets / "us", label=label).query("holdout")
        for label in ("last_close", "any_close")
    )
    assert (round(last[BELOW].mean(), 2), round(any_close[BELOW].mean(), 2)) == (0.46, 0.62)
    assert list(last[[RETURN, FROM_OPEN]].mean()) == pytest.approx([0.15, -0.03], abs=0.01)
