"""Does music help, and how many weeks should the paper's LSTM look back?"""

from collections.abc import Mapping
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from ipocast.core.metric import arrays
from ipocast.core.model import Array, Frame
from ipocast.evaluation.splits import cross_validation
from ipocast.evaluation.uncertainty import diebold_mariano
from ipocast.issuance.mood import charted
from ipocast.training.holdout import development
from ipocast.training.lab import Pending
from ipocast.training.results import Results

FOLDS, HOLDOUT, BOTH = "cross-validation", "holdout", "both"
PERIODS = {FOLDS: [FOLDS], HOLDOUT: [HOLDOUT], BOTH: [FOLDS, HOLDOUT]}
LEAST_WEEKS = 10
LEVEL = 0.05


def music_ablation(results: Results, seeds: int) -> Frame:
    """For each model that can hear music and each period, its deviance with and without mood.

    Both sides have the same settings, seeds, training weeks and test weeks.
    """
    if not charted(results.lab.examples).any():
        return pd.DataFrame()
    tries = {
        name: range(seeds if "seeds" in recipe.settings else 1)
        for name, recipe in results.plan.recipes.items()
        if "mood" in recipe.settings and recipe.settings["context"]
    }
    runs = {
        (name, period, mood): [
            _start(results, name, period, {"mood": mood}, s) for s in tries[name]
        ]
        for name, period, mood in product(tries, (FOLDS, HOLDOUT), (True, False))
    }
    losses = {
        key: np.array([_terms(results, run, charted_only=True)["poisson_deviance"] for run in side])
        for key, side in runs.items()
    }
    rows = []
    for name, (period, parts) in product(tries, PERIODS.items()):
        heard, deaf = (np.hstack([losses[name, p, mood] for p in parts]) for mood in (True, False))
        if (weeks := heard.shape[1]) >= LEAST_WEEKS:
            rows.append(
                {"model": name, "period": period, "weeks": weeks}
                | {"with": heard.mean(axis=1), "without": deaf.mean(axis=1)}
                | {"gap": (heard - deaf).mean(), "p": _one_sided((heard - deaf).mean(axis=0))}
            )
    return pd.DataFrame(rows)


def music_verdict(ablation: Frame) -> tuple[pd.Series, float, bool]:
    """The row that flatters music most, its p-value times the models tried, and if music helped."""
    rows = ablation[ablation["period"] == BOTH]
    row = rows.loc[rows["p"].idxmin()]
    p_value = min(float(row["p"]) * len(rows), 1.0)
    return row, p_value, p_value < LEVEL


def lookback_ablation(results: Results) -> Frame:
    """The scores of `lstm` at each of its `lookbacks`, all on the same weeks."""
    recipe = results.plan.recipes.get("lstm")
    lookbacks = recipe.settings["lookbacks"] if recipe else ()
    tried = {k: _start(results, "lstm", FOLDS, {"lookback": k}) for k in lookbacks}
    walked = {k: _start(results, "lstm", HOLDOUT, run().settled) for k, run in tried.items()}
    rows = [
        {"lookback": lookback, "period": period, "weeks": len(terms)}
        | {metric.name: metric.value(arrays(terms)) for metric in results.judge.task.metrics}
        for period, runs in ((FOLDS, tried), (HOLDOUT, walked))
        for lookback, run in runs.items()
        for terms in [_terms(results, run)]
    ]
    return pd.DataFrame(rows)


def _one_sided(gaps: Array) -> float:
    """The p-value against the claim that these loss gaps are below zero on average."""
    half = diebold_mariano(gaps) / 2
    return half if gaps.mean() < 0 else 1 - half


def _start(
    results: Results, name: str, period: str, changes: Mapping[str, Any], seed: int = 0
) -> Pending:
    """Start the tuned model with some changes, on its own folds or through the holdout."""
    task, lab, recipe = results.judge.task, results.lab, results.plan.recipes[name]
    model = recipe.build(task).model_copy(update=changes)
    if period == HOLDOUT:
        return lab.walk(model, results.judge.folds, recipe.seed + seed)
    if model.stacked:
        # Each variant finds its own best epoch, within the preset's limit.
        epochs = task.candidates()[name].model_dump()["epochs"]
        model = model.model_copy(update={"epochs": epochs, "lookbacks": ()})
    rows = development(lab.examples, given=False)
    folds = cross_validation(rows, task.params.folds, model.covers(rows))
    return lab.validate(model, folds, recipe.seed + seed)


def _terms(results: Results, run: Pending, charted_only: bool = False) -> Frame:
    beliefs, task = run().beliefs, results.judge.task
    truth = results.lab.examples.loc[beliefs.index]
    terms = task.terms(beliefs, truth.join(task.reference(truth, truth)))
    return terms[charted(truth.loc[terms.index])] if charted_only else terms
