"""The blend and the choice of a model, on simulated chances whose truth is known."""

import numpy as np
import pandas as pd
import pytest

from ipocast.evaluation.calibration import logistic
from ipocast.evaluation.splits import cross_validation
from ipocast.training import selection
from ipocast.training.blending import Team
from ipocast.training.judging import Judge
from ipocast.training.search import Study, Trial
from ipocast.underperformance.beliefs import believe
from tests.support import lab_of, small_task

TASK = small_task("underperformance")


def contest(noises, size=3000):
    """A baseline, and a model for each of the noises, which is added to the true log-odds."""
    random, days = np.random.default_rng(0), pd.date_range("2010", periods=size)
    odds = random.normal(0, 1.5, size)
    fell = (random.random(size) < logistic(odds)) * 1.0
    dates = {"as_of": days, "dated": days, "known_at": days + pd.Timedelta(days=3)}
    examples = pd.DataFrame(dates | {"actual_below_offer": fell})
    judge = Judge(TASK, examples, cross_validation(examples, TASK.params.folds))

    def study(kind, chances):
        trial = Trial(0, {}, 0, False, {}, [], {})
        return Study(
            [trial], 0, TASK.model(kind, {}), believe(chances, examples).loc[judge.truth.index]
        )

    studies = {"base_rate": study("base_rate", 0.5)} | {
        f"model{n}": study("random_forest", logistic(odds + random.normal(0, noise, size)))
        for n, noise in enumerate(noises)
    }
    plan, entered = selection.select(
        studies, dict.fromkeys(studies, judge), judge, lab_of(examples)
    )
    return plan, entered, judge


def test_equals_are_blended_and_the_poor_are_left_out():
    plan, *_ = contest([1, 1, 5, 1, 1, 5, 5])
    assert plan.selected == "blend"
    assert plan.blends["blend"] == {f"model{n}": 0.25 for n in (0, 1, 3, 4)}
    assert len(contest([1] * 14)[0].blends["blend"]) == 5


def test_a_clear_leader_is_selected_alone():
    assert contest([4, 0, 4, 4])[0].selected == "model1"


@pytest.mark.parametrize(("few", "selected"), [(0, "model0"), (10_000, "blend")])
def test_on_few_examples_a_narrow_lead_over_the_blend_does_not_count(monkeypatch, few, selected):
    monkeypatch.setattr(selection, "FEW_EXAMPLES", few)
    assert contest([0, 0.45])[0].selected == selected


def test_no_fold_has_a_say_in_the_members_that_forecast_it():
    _, entered, judge = contest([0.2, 1, 2])
    terms = {name: entered.terms[name] for name in ("model0", "model1", "model2")}
    before = Team(judge, entered.beliefs, terms).cross_fitted(size=1)
    own = judge.folds[1].valid
    terms["model0"].loc[own, "log_loss"] = 9.0
    after = Team(judge, entered.beliefs, terms).cross_fitted(size=1)
    pd.testing.assert_frame_equal(after.loc[own], before.loc[own])
    assert not after.drop(own).equals(before.drop(own))
