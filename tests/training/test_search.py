from dataclasses import replace

import pandas as pd
import pytest

from ipocast.evaluation.splits import cross_validation
from ipocast.training.judging import Judge
from ipocast.training.lab import Lab
from ipocast.training.pool import open_pool
from ipocast.training.search import search
from tests.support import lab_of, labelled, small_market, small_task

TRIALS = 10


@pytest.fixture(scope="module")
def judge():
    task = small_task("peak", folds={"count": 4})
    examples = labelled(task, small_market())
    return Judge(task, examples, cross_validation(examples, task.params.folds))


def run(judge, lab, report=lambda trial: None, **pinned):
    return search(judge.task.model("forest", {"trees": 5, **pinned}), TRIALS, lab, judge, report)


@pytest.fixture(scope="module")
def study(judge):
    return run(judge, lab_of(judge.examples))


def test_a_search_tries_its_own_settings_then_the_middle_and_prunes_the_poor(judge, study):
    assert study.trials[0].settings == judge.task.model("forest", {"trees": 5}).model_dump()
    assert study.trials[1].settings.items() >= {"leaf": 14, "features": 0.55}.items()
    pruned = [trial for trial in study.trials if trial.pruned]
    assert 0 < len(pruned) < TRIALS
    assert {len(trial.fold_scores) for trial in pruned} == {2}
    complete = [trial for trial in study.trials if not trial.pruned]
    assert study.best == max(complete, key=lambda trial: trial.scores["skill"]).number


def test_a_pinned_setting_is_not_searched(judge):
    trials = run(judge, lab_of(judge.examples), leaf=9).trials
    assert {trial.settings["leaf"] for trial in trials} == {9}
    assert len({trial.settings["features"] for trial in trials}) == TRIALS


def test_two_processes_give_the_result_of_one_thread(judge, study):
    with open_pool(2) as pool:
        other = run(judge, Lab(judge.examples, pool))
    assert other.trials == study.trials
    pd.testing.assert_frame_equal(other.beliefs, study.beliefs, check_exact=True)


def test_another_seed_gives_another_search(judge, study):
    reseeded = replace(judge, task=small_task("peak", folds={"count": 4}, seed=1))
    assert run(reseeded, lab_of(judge.examples)).trials[2].settings != study.trials[2].settings


def test_a_stopped_search_resumes_to_the_same_result_and_fits_nothing_twice(judge, study, tmp_path):
    def stop(trial):
        if trial.number == 4:
            raise KeyboardInterrupt

    lab = lab_of(judge.examples, tmp_path)
    with pytest.raises(KeyboardInterrupt):
        run(judge, lab, stop)
    lab.pool.shutdown()
    written = {path: path.stat().st_mtime_ns for path in tmp_path.iterdir()}
    assert run(judge, lab_of(judge.examples, tmp_path)).trials == study.trials
    assert len(written) >= 5 * 2
    assert written == {path: path.stat().st_mtime_ns for path in written}
