"""Walking the holdout forward with every choice fixed, and the final refit."""

from collections.abc import Mapping
from datetime import date
from typing import Any

import pandas as pd

from ipocast.core.console import progress
from ipocast.core.model import Frame
from ipocast.core.task import Task
from ipocast.evaluation.splits import Fold, newest, walk_forward
from ipocast.training.blending import mix
from ipocast.training.forecaster import Forecaster, deputised
from ipocast.training.judging import Judge
from ipocast.training.lab import Lab
from ipocast.training.plan import Plan


def labelled(everything: Frame, holdout_from: date | None) -> Frame:
    """The examples to learn from and score, in order of time, with the `holdout` marked."""
    examples = everything[(everything["excluded"] == "") & everything["known_at"].notna()]
    examples = examples.sort_values("as_of", kind="stable", ignore_index=True)
    return (
        examples
        if "holdout" in examples
        else examples.assign(holdout=newest(examples, holdout_from))
    )


def development(examples: Frame, given: bool) -> Frame:
    """The rows that choices are made on: those settled before the holdout's first forecast.

    A holdout that the data itself gives is taken as it is, with no purge.
    """
    holdout = examples["holdout"]
    settled = examples["known_at"] < examples.loc[holdout, "as_of"].min()
    return examples[~holdout & (settled | given)]


def holdout_judge(task: Task[Any], examples: Frame, given: bool) -> Judge:
    holdout = examples[examples["holdout"]]
    if given:
        steps = [Fold(development(examples, given).index.to_numpy(), holdout.index.to_numpy())]
    else:
        steps = walk_forward(examples, holdout, task.params.refit_weeks)
    return Judge(task, examples, steps)


def walk(
    plan: Plan, out_of_fold: Mapping[str, Frame], judge: Judge, lab: Lab
) -> tuple[dict[str, Frame], Forecaster]:
    """Each shown model's holdout beliefs, and the models refitted on everything.

    At each step a model is recalibrated on its earlier out-of-sample beliefs, from
    cross-validation and from the steps before, whose outcomes were known by then.
    """
    task = judge.task
    models = {name: recipe.build(task) for name, recipe in plan.recipes.items()}
    everyone = task.params.explain.models == "all"
    kept = list(models) if everyone else plan.members(*plan.registered)
    waits = {name: lab.walk(m, judge.folds, plan.recipes[name].seed) for name, m in models.items()}
    fits = {name: lab.fit(models[name], plan.recipes[name].seed) for name in kept}
    beliefs: dict[str, Frame] = {}
    calibrations = {}
    with progress(f"{task.title}: holdout", len(models) + len(plan.blends) + 1) as advance:
        for name in [*models, *plan.blends]:
            raw = waits[name]().beliefs if name in models else mix(beliefs, plan.blends[name])
            history = pd.concat([out_of_fold[name], raw])
            correct = name in models and models[name].calibrated
            beliefs[name] = judge.adjusted(history, correct)
            calibrations[name] = judge.calibration(history, history.index.to_numpy(), correct)
            advance()
        states = {name: fit.result() for name, fit in fits.items()}
        advance()
    beliefs[plan.selected] = deputised(plan, beliefs)
    shown = {name: beliefs[name] for name in plan.shown}
    return shown, Forecaster(task, plan, states, calibrations)
