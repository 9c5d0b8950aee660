"""How weekly forecasts are scored. A row of terms is a Friday, with each horizon's errors."""

import numpy as np
import pandas as pd

from ipocast.core.metric import Metric, Terms
from ipocast.core.model import Frame
from ipocast.evaluation.metrics import mean, ratio, skill
from ipocast.issuance.counts import DISPERSION, MEAN, at_most, deviance, log_chance
from ipocast.issuance.weeks import HORIZONS, week_of

# The terms that are kept for every horizon, with their labels.
AHEAD = {"poisson_deviance": "Poisson deviance", "mae": "MAE", "coverage_80": "Count in q10-q90"}


def terms(beliefs: Frame, truth: Frame) -> Frame:
    actual, horizon = truth["actual_count"].to_numpy(), truth["horizon"].to_numpy()
    expected, spread = beliefs.loc[truth.index, [MEAN, DISPERSION]].to_numpy().T
    through, logs = at_most(actual, expected, spread), log_chance(actual, expected, spread)
    below = through - np.exp(logs)
    found = {
        "poisson_deviance": deviance(actual, expected),
        "reference": deviance(actual, truth["ref_count"].to_numpy()),
        "mae": abs(expected - actual),
        "bias": expected - actual,
        "poisson_nll": expected - actual * np.log(expected + 1e-9),
        "log_score": -logs,
        # A count lies within two quantiles when its own step of the distribution reaches them.
        "coverage_80": (through >= 0.1) & (below < 0.9),
        "coverage_50": (through >= 0.25) & (below < 0.75),
    }
    first = horizon == 1
    fridays, row = np.unique(week_of(truth["as_of"]), return_inverse=True)
    table = {name: values[first] for name, values in found.items()}
    for name in AHEAD:
        wide = np.full((len(fridays), len(HORIZONS)), np.nan)
        wide[row, horizon - 1] = found[name]
        table |= {f"{name}_h{ahead}": wide[row[first], ahead - 1] for ahead in HORIZONS[1:]}
    return pd.DataFrame(table, truth.index[first])


def _ahead(name: str, horizon: int) -> Metric:
    term = f"{name}_h{horizon}"

    def value(terms: Terms) -> float:
        # The last Fridays' later weeks are not known yet.
        return ratio(np.nansum(terms[term]), np.isfinite(terms[term]).sum())

    label = f"{AHEAD[name]}, {horizon} weeks ahead"
    return Metric(term, label, value, None if name == "coverage_80" else "lower")


METRICS = (
    mean("poisson_deviance", AHEAD["poisson_deviance"], "poisson_deviance", headline=True),
    mean("mae", AHEAD["mae"], "mae", headline=True),
    Metric(
        "rmse",
        "RMSE",
        lambda terms: float(np.sqrt((terms["mae"] ** 2).mean())),
        "lower",
        headline=True,
        loss=lambda terms: terms["mae"] ** 2,
    ),
    mean("coverage_80", AHEAD["coverage_80"], "coverage_80", None, headline=True),
    mean("coverage_50", "Count in q25-q75", "coverage_50", None),
    skill("deviance_skill", "Deviance skill against MA(4)", ("poisson_deviance", "reference")),
    mean("poisson_nll", "The paper's deviance", "poisson_nll"),
    mean("log_score", "Negative-binomial log loss", "log_score"),
    mean("bias", "Forecast less actual", "bias", None),
    *(_ahead(name, horizon) for name in AHEAD for horizon in HORIZONS[1:]),
)
