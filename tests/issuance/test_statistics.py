from itertools import permutations

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import torch
from scipy import stats
from sklearn.metrics import mean_poisson_deviance

from ipocast.core.metric import arrays
from ipocast.evaluation.metrics import LEVELS
from ipocast.issuance import counts, scores
from ipocast.issuance.owen import shap_values
from ipocast.issuance.regression import regress


def draw(mean, dispersion, random):
    return stats.nbinom(1 / dispersion, 1 / (1 + dispersion * mean)).rvs(random_state=random) * 1.0


def weeks_ahead(size):
    fridays = pd.date_range("2010-01-01", periods=size, freq="7D")
    return pd.DataFrame({"as_of": fridays.repeat(4), "horizon": np.tile([1, 2, 3, 4], size)})


def test_quantiles_and_scores_match_scipy_and_scikit_learn():
    random, truth = np.random.default_rng(0), weeks_ahead(200)[:-2]
    mean = np.append(0, random.lognormal(1, 1.5, len(truth) - 1))
    spread, floored = random.choice(counts.DISPERSIONS, len(truth)), np.maximum(mean, 0.05)
    actual = draw(floored, spread, random)
    truth = truth.assign(actual_count=actual, ref_count=3.0)
    beliefs = pd.DataFrame({counts.MEAN: mean, counts.DISPERSION: spread})
    law = stats.nbinom(1 / spread, 1 / (1 + spread * floored))
    quantiles = law.ppf(LEVELS[:, None])
    np.testing.assert_array_equal(counts.forecast(beliefs)[counts.QUANTILES], quantiles.T)

    terms = arrays(scores.terms(beliefs, truth))
    first, last = (truth["horizon"].to_numpy() == horizon for horizon in (1, 4))
    inside = (quantiles[0] <= actual) & (actual <= quantiles[4])
    expected = {
        "poisson_deviance": mean_poisson_deviance(actual[first], floored[first]),
        "poisson_deviance_h4": mean_poisson_deviance(actual[last], floored[last]),
        "rmse": np.sqrt(np.mean((actual - mean)[first] ** 2)),
        "log_score": -law.logpmf(actual)[first].mean(),
        "coverage_80": inside[first].mean(),
        "coverage_80_h4": inside[last].mean(),
        "coverage_50": ((quantiles[1] <= actual) & (actual <= quantiles[3]))[first].mean(),
    }
    found = {m.name: m.value(terms) for m in scores.METRICS if m.name in expected}
    assert found == pytest.approx(expected)


def test_each_horizons_dispersion_is_recovered():
    rows, true = weeks_ahead(600), np.array([0.05, 0.15, 0.4, 1.2])
    mean = np.full(len(rows), 20.0)
    rows["actual_count"] = draw(mean, true[rows["horizon"] - 1], np.random.default_rng(1))
    np.testing.assert_allclose(counts.fit_dispersions(mean, rows), true, rtol=0.25)


def test_the_regression_matches_statsmodels():
    random = np.random.default_rng(2)
    inputs, exposure = random.normal(size=(400, 3)), random.uniform(1, 20, 400)
    actual = draw(exposure * np.exp(inputs @ [0.4, -0.2, 0]), 0.3, random)
    weights, design = random.uniform(0.5, 2, 400), sm.add_constant(inputs)
    family = sm.families.NegativeBinomial(alpha=0.3)
    glm = sm.GLM(actual, design, family, exposure=exposure, var_weights=weights)
    free = regress(inputs, actual, exposure, weights, np.full(3, 1e-3), 0.3)
    np.testing.assert_allclose(free, glm.fit().params, atol=2e-3)
    # At a ridge's optimum, the likelihood's slope balances the penalty.
    line = regress(inputs, actual, exposure, weights, np.array([500, 100, 1]), 0.3)
    np.testing.assert_allclose(glm.score(line), [0, 500, 100, 1] * line, atol=1)


def test_gradient_shap_values_match_exact_ones_and_add_up():
    torch.manual_seed(0)

    def predict(weeks):
        # Uneven powers, where Shapley values and integrated gradients part ways.
        a, b, c, d, e, f = weeks.flatten(1).T
        return 2 * a**2 * b + c * d**2 * e**2 + f**2 * a - b

    example, background = torch.randn(3, 2), torch.randn(4, 3, 2)
    ranks = torch.tensor(list(permutations(range(6))))
    arrived = (ranks[:, None] < torch.arange(7)[:, None]).view(-1, 1, 3, 2)
    paths = predict(torch.where(arrived, example, background).flatten(0, 1)).detach()
    paths = paths.view(-1, 7, 4).mean(-1)
    exact = paths.diff().gather(1, ranks).mean(0).numpy()
    found = shap_values(predict, example, background, 500, 0).ravel()
    assert np.linalg.norm(found - exact) < 0.03 * np.linalg.norm(exact)
    assert found.sum() == pytest.approx(float(paths[0, -1] - paths[0, 0]), abs=1e-5)
