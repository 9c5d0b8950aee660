"""Each statistic beside an independent implementation."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from sklearn.metrics import mean_pinball_loss

from ipocast.evaluation.calibration import apply_conformal, fit_conformal, fit_platt, logit
from ipocast.evaluation.drift import drift
from ipocast.evaluation.metrics import LEVELS, mean, pinball, skill, smape
from ipocast.evaluation.uncertainty import Sample, diebold_mariano, interval, sign_flip


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_smape_is_zero_at_zero_and_ignores_float_dust():
    errors = smape(np.array([0.0, 0.0, 1.0, -1.0]), np.array([1e-12, 0.5, 3.0, 1.0]))
    assert list(errors) == [0, 2, 1, 2]


def test_pinball_matches_scikit_learn(random):
    actual, quantiles = random.normal(size=50), np.sort(random.normal(size=(50, 5)))
    theirs = [
        mean_pinball_loss(actual, q, alpha=a) for q, a in zip(quantiles.T, LEVELS, strict=True)
    ]
    assert pinball(actual, quantiles).mean() == pytest.approx(np.mean(theirs))


def test_a_mean_of_skills_leaves_out_one_that_is_undefined():
    terms = {"a": np.array([1.0, 1]), "b": np.array([4.0, 4]), "c": np.ones(2), "zero": np.zeros(2)}
    assert skill("s", "", ("a", "b"), ("c", "a")).value(terms) == pytest.approx((0.75 + 0) / 2)
    assert skill("s", "", ("a", "b"), ("c", "zero")).value(terms) == pytest.approx(0.75)
    assert np.isnan(skill("s", "", ("c", "zero")).value(terms))


@pytest.mark.parametrize(("size", "tolerance"), [(12, 1e-12), (40, 0.015)])
def test_sign_flip_matches_scipy(random, size, tolerance):
    gaps = random.normal(0.3, size=size)
    theirs = stats.permutation_test((gaps,), np.sum, permutation_type="samples", rng=1)
    assert sign_flip(gaps) == pytest.approx(theirs.pvalue, abs=tolerance)


def test_diebold_mariano_matches_a_regression_with_newey_west_errors(random):
    gaps = np.convolve(random.normal(0.1, size=127), np.ones(3), "valid")
    options = {"maxlags": 4, "use_correction": True}
    fit = sm.OLS(gaps, np.ones(125)).fit(cov_type="HAC", cov_kwds=options, use_t=True)
    assert diebold_mariano(gaps) == pytest.approx(fit.pvalues[0])


def test_whole_months_are_resampled_so_shared_shocks_widen_the_interval(random):
    dates = pd.Series(pd.date_range("2020-01-01", periods=30, freq="MS").repeat(20))
    shocks = random.normal(size=30)
    terms, metric = {"loss": shocks.repeat(20)}, mean("m", "", "loss")
    low, high = interval(Sample(dates, "listings", 4000, 0).bootstrap(metric, terms))
    theirs = stats.bootstrap((shocks,), np.mean, method="percentile", rng=0).confidence_interval
    assert (low, high) == pytest.approx((theirs.low, theirs.high), abs=0.03)
    assert len(set(Sample(dates[::13], "listings", 100, 0).clusters)) == 47


def test_platt_without_a_prior_is_logistic_regression(random):
    said = random.uniform(0.02, 0.98, 500)
    happened = (random.random(500) < 0.2 + 0.4 * said).astype(float)
    theirs = sm.Logit(happened, sm.add_constant(logit(said))).fit(disp=0).params
    assert fit_platt(said, happened, np.ones(500), prior=1e-9) == pytest.approx(theirs, abs=1e-6)


def test_conformal_widening_restores_coverage_on_new_data(random):
    scale = random.uniform(1, 5, 6000)
    actual, narrow = scale * random.standard_t(4, 6000), scale[:, None] * stats.norm.ppf(LEVELS) / 3
    shifts = fit_conformal(narrow[:3000], actual[:3000], scale[:3000], np.ones(3000))
    wide = apply_conformal(narrow[3000:], scale[3000:], shifts)
    inside = (wide[:, 0] <= actual[3000:]) & (actual[3000:] <= wide[:, 4])
    assert inside.mean() == pytest.approx(0.8, abs=0.025)


def test_drift_is_the_kolmogorov_smirnov_distance(random):
    def rows(size, shift):
        kinds = random.choice(["a", "b"], size)
        return pd.DataFrame({"x_moved": random.normal(shift, size=size), "x_kind": kinds})

    tested, live = rows(300, 0), rows(60, 1.5)
    found = drift(tested, live).set_index("input")
    theirs = stats.ks_2samp(tested["x_moved"], live["x_moved"]).statistic
    assert found.loc["moved", "distance"] == pytest.approx(theirs)
    assert found["drifted"].to_dict() == {"moved": True, "kind": False}
