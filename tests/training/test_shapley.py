import numpy as np
import pandas as pd
import shap

from ipocast.training.explaining import shapley


def test_values_match_shaps_exact_ones_and_add_up():
    random, names = np.random.default_rng(0), list("abcd")
    rows, background = (pd.DataFrame(random.normal(size=(n, 4)), columns=names) for n in (3, 5))

    def model(table):
        a, b, c, _ = np.asarray(table).T
        return a * b + np.tanh(a * b * c) + c**2

    ours = shapley(model, rows, background, {name: [name] for name in names}, 1000, 0)
    # With so few inputs, KernelExplainer enumerates every coalition.
    exact = shap.KernelExplainer(model, background).shap_values(rows, silent=True)
    np.testing.assert_allclose(ours.values, exact, atol=0.02)
    np.testing.assert_allclose(ours.base + ours.values.sum(axis=1), model(rows))
    assert not ours.values["d"].any()
