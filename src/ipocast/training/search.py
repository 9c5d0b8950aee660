"""One model's Optuna search.

Trials are asked for in fixed batches and told in order, and a fit's seed is fixed by its trial.
So any number of workers gives one result, and a rerun that replays the journal is a resumption.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

from ipocast.core.model import Choice, Frame, Model, Span, Validation
from ipocast.training.judging import Judge
from ipocast.training.lab import Lab

# A trial is pruned on its first folds, which are the cheapest to fit.
SCREEN_FOLDS = 2
# Optuna cannot compare infinities, which is what an undefined score costs.
WORST = 1e9


@dataclass(frozen=True)
class Trial:
    number: int
    settings: dict[str, Any]
    seed: int
    pruned: bool
    scores: dict[str, float]
    fold_scores: list[dict[str, float]]
    curves: dict[str, list[float]]


@dataclass(frozen=True)
class Study:
    trials: list[Trial]
    best: int
    # The best trial's model with what validation settled, and its uncalibrated beliefs.
    model: Model
    beliefs: Frame


def space(model: Model) -> dict[str, BaseDistribution]:
    """The settings that are marked as searched and that the user has not pinned."""
    found: dict[str, BaseDistribution] = {}
    for name, field in type(model).model_fields.items():
        for mark in field.metadata if name not in model.model_fields_set else ():
            if isinstance(mark, Choice):
                found[name] = CategoricalDistribution(mark.values)
            elif isinstance(mark, Span) and field.annotation is int:
                found[name] = IntDistribution(int(mark.low), int(mark.high), log=mark.log)
            elif isinstance(mark, Span):
                found[name] = FloatDistribution(mark.low, mark.high, log=mark.log)
    return found


def centre(distribution: BaseDistribution) -> Any:
    """The middle of a setting's range."""
    if isinstance(distribution, CategoricalDistribution):
        return distribution.choices[len(distribution.choices) // 2]
    assert isinstance(distribution, FloatDistribution | IntDistribution)
    low, high = distribution.low, distribution.high
    middle = (low * high) ** 0.5 if distribution.log else (low + high) / 2
    return round(middle) if isinstance(distribution, IntDistribution) else middle


def trial_count(model: Model, wanted: int) -> int:
    return wanted if space(model) else 1


def search(
    model: Model, trials: int, lab: Lab, judge: Judge, report: Callable[[Trial], None]
) -> Study:
    """Search from the model's own settings outward, reporting each trial as it ends."""
    params, distributions = judge.task.params, space(model)
    trials, batch = trial_count(model, trials), params.search.batch
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(
        sampler=optuna.samplers.TPESampler(seed=params.seed, n_startup_trials=batch)
        if params.search.sampler == "tpe"
        else optuna.samplers.RandomSampler(seed=params.seed),
        pruner=optuna.pruners.MedianPruner(n_startup_trials=1),
    )
    study.enqueue_trial({name: getattr(model, name) for name in distributions})
    if params.search.sampler == "tpe":
        # A random draw is mostly extreme in some setting, and the middle seldom does badly.
        middle = {name: centre(own) for name, own in distributions.items()}
        study.enqueue_trial(middle, skip_if_exists=True)
    screen = replace(judge, folds=judge.folds[:SCREEN_FOLDS])
    prunable = params.search.prune and len(judge.folds) > SCREEN_FOLDS
    done: list[Trial] = []
    leader: tuple[float, Study] | None = None

    def score(by: Judge, result: Validation) -> Frame:
        rows = result.beliefs.loc[by.truth.index]
        return by.terms(by.adjusted(rows, model.calibrated))

    for first in range(0, trials, batch):
        asked = [study.ask(distributions) for _ in range(min(batch, trials - first))]
        runs = {t: (model.model_copy(update=t.params), params.seed + t.number) for t in asked}
        stopped: dict[optuna.Trial, tuple[Validation, Frame]] = {}
        screening = prunable and first > 0
        if screening:
            early = {t: lab.validate(m, screen.folds, seed) for t, (m, seed) in runs.items()}
            for trial, wait in early.items():
                terms = score(screen, result := wait())
                trial.report(min(screen.cost(terms), WORST), step=0)
                if trial.should_prune():
                    stopped[trial] = result, terms
        full = {
            t: lab.validate(m, judge.folds, seed)
            for t, (m, seed) in runs.items()
            if t not in stopped
        }
        for trial, (tried, seed) in runs.items():
            if trial in stopped:
                result, terms = stopped[trial]
                study.tell(trial, state=optuna.trial.TrialState.PRUNED)
            else:
                terms = score(judge, result := full[trial]())
                if prunable and not screening and trials > batch:
                    trial.report(min(screen.cost(score(screen, result)), WORST), step=0)
                study.tell(trial, cost := min(judge.cost(terms), WORST))
                if leader is None or cost < leader[0]:
                    settled = tried.model_copy(update=result.settled)
                    leader = cost, Study(done, trial.number, settled, result.beliefs)
            done.append(
                Trial(
                    number=trial.number,
                    settings=tried.model_dump(mode="json"),
                    seed=seed,
                    pruned=trial in stopped,
                    scores=judge.scores(terms),
                    fold_scores=judge.fold_scores(terms),
                    curves=result.curves,
                )
            )
            report(done[-1])
    assert leader is not None
    return leader[1]
