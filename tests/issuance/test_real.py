"""The reference figures of the real market. No model of our own is scored here."""

import numpy as np
import pytest

from ipocast.core.catalog import load_task
from ipocast.issuance.counts import deviance
from ipocast.issuance.examples import COUNTS
from ipocast.market.config import MarketConfig
from ipocast.market.market import Market
from ipocast.market.reader import read_market
from ipocast.sources.edgar import parse_index
from tests.support import labelled

TASK = load_task("issuance", {"models": {"last": {}}})


@pytest.fixture(scope="module")
def examples(markets):
    return labelled(TASK, read_market(markets / "us", ["offerings"]))


def errors(kind, train, rows):
    model = TASK.model(kind, {})
    made = model.predict(model.fit(train, 0), rows)["expected_count"].to_numpy()
    actual = rows["actual_count"].to_numpy()
    misses = abs(made - actual)
    return misses.mean(), np.sqrt((misses**2).mean()), deviance(actual, made).mean()


def test_the_baselines_reproduce_the_reference_figures(examples):
    train, holdout = examples.query("not holdout"), examples.query("holdout and primary")
    assert len(holdout) == 146
    last, ma4 = ([errors(kind, train, holdout[:n]) for n in (43, 146)] for kind in ("last", "ma4"))
    found = last[0][0], last[0][1], ma4[0][2], last[1][0], ma4[1][2]
    assert found == pytest.approx((7.33, 10.37, 6.94, 3.87, 3.45), abs=0.005)


def test_the_yearly_means_are_the_published_ones(examples):
    weeks = examples.query("primary")
    means = weeks.groupby(weeks["week_ending"].dt.year)["actual_count"].mean().loc[2017:]
    assert list(means) == pytest.approx([4.0, 4.9, 4.4, 9.2, 19.7, 3.6, 3.1], abs=0.05)


def test_the_papers_glm_overshoots_a_boom(examples):
    train, boom = examples.query("known_at < '2020'"), examples.query("primary and dated >= '2020'")
    assert errors("glm", train, boom)[1] > 2 * errors("last", train, boom)[1]


def test_an_edgar_quarter_gives_its_thirteen_weekly_counts(markets):
    path = markets.parent / "samples" / "edgar" / "2023QTR4master.gz"
    final = parse_index(path.read_bytes(), path.name).query("form == '424B4'")
    market = Market(MarketConfig(name="edgar", calendar="XNYS"), {"offerings": final})
    last = TASK.examples(market, None).iloc[-1]
    assert list(last[COUNTS].dropna()[::-1]) == [9, 6, 8, 7, 8, 5, 14, 6, 8, 9, 6, 7, 3]
