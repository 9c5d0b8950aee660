"""A small simulated market, and parameters that train on it in seconds."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache

import yaml

from ipocast.core.catalog import PACKAGE, TASKS, load_task
from ipocast.market.simulate import simulate
from ipocast.training import holdout
from ipocast.training.holdout import development, holdout_judge, walk
from ipocast.training.lab import Lab
from ipocast.training.tuning import tune

SMALL_MODELS = {
    "issuance": {"last": {}, "ma4": {}, "negbin": {"trials": 2}, "music": {}, "glm": {}},
    "underperformance": {
        "base_rate": {},
        "size": {},
        "logistic": {"trials": 2},
        "random_forest": {"n_estimators": 15},
    },
    "peak": {
        "median": {},
        "week_one": {},
        "ridge": {"trials": 4},
        "forest": {"trees": 20},
    },
}


@cache
def small_market():
    return simulate(seed=1, years=5, scale=0.8)


def preset(task, name):
    return yaml.safe_load((PACKAGE / task / "presets" / f"{name}.yaml").read_text())[task]


def small_params(task, **changes):
    small = {
        "folds": {"count": 3},
        "search": {"batch": 2},
        "resamples": 100,
        "explain": {"rows": 8, "permutations": 2},
        "models": SMALL_MODELS[task],
    }
    return preset(task, "quick") | small | changes


def small_task(name, **changes):
    """A task, or one of its moments, as in "peak any_day"."""
    task = load_task(own := name.split()[0], small_params(own, **changes))
    return next(part for part in (task, *task.moments()) if part.title == name)


# Every task, and every moment of each.
PARTS = [
    f"{task} {m}".strip() for task in TASKS for m in ("", *preset(task, "quick").get("moments", ()))
]


def labelled(task, market, holdout_from=None):
    return holdout.labelled(
        task.examples(market, market), holdout_from or market.config.holdout_from
    )


def lab_of(examples, journal=None):
    return Lab(examples, ThreadPoolExecutor(1), journal)


def tuned(task, examples, choose_on=development):
    return tune(task, lab_of(choose_on(examples, False)), lambda *_: None)


def walked(task, examples, tuning):
    """The holdout's judge, each model's beliefs on it, and the final forecaster."""
    judge = holdout_judge(task, examples, False)
    return judge, *walk(tuning.plan, tuning.raw, judge, lab_of(examples))
