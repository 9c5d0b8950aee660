"""Cross-validation's whole job: search each model, then select. It is given no holdout row."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from ipocast.core.console import progress, say
from ipocast.core.errors import InputError
from ipocast.core.model import Frame, Model
from ipocast.core.task import Task
from ipocast.evaluation.splits import cross_validation
from ipocast.training.judging import Judge
from ipocast.training.lab import Lab, together
from ipocast.training.plan import Plan
from ipocast.training.search import Study, Trial, search, trial_count
from ipocast.training.selection import select


@dataclass(frozen=True)
class Tuning:
    plan: Plan
    studies: dict[str, Study]
    # Each model's out-of-fold beliefs before and after calibration, and how they scored.
    raw: dict[str, Frame]
    beliefs: dict[str, Frame]
    scores: dict[str, dict[str, Any]]


def tune(task: Task[Any], lab: Lab, report: Callable[[str, Trial], None]) -> Tuning:
    judge = Judge(task, lab.examples, cross_validation(lab.examples, task.params.folds))
    models = task.candidates()
    judges = {name: own for name in models if (own := _own_judge(name, models[name], judge))}
    studies = _search_all({name: models[name] for name in judges}, judges, lab, report)
    plan, entered = select(studies, judges, judge, lab)
    return Tuning(plan, studies, entered.raw, entered.beliefs, entered.scores)


def _own_judge(name: str, model: Model, judge: Judge) -> Judge | None:
    """The common folds, or folds of its own for a model whose inputs cover only some rows."""
    covered = model.covers(judge.examples)
    if covered.all():
        return judge
    try:
        folds = cross_validation(judge.examples, judge.task.params.folds, covered)
    except InputError:
        say(f"{judge.task.title}: {name} is skipped, as its inputs cover too few examples")
        return None
    return replace(judge, folds=folds)


def _search_all(
    models: Mapping[str, Model],
    judges: Mapping[str, Judge],
    lab: Lab,
    report: Callable[[str, Trial], None],
) -> dict[str, Study]:
    task = next(iter(judges.values())).task
    trials = {name: trial_count(m, task.params.models[name].trials) for name, m in models.items()}
    with progress(f"{task.title}: trials", sum(trials.values())) as advance:

        def run(name: str) -> Study:
            def tell(trial: Trial) -> None:
                report(name, trial)
                advance()

            return search(models[name], trials[name], lab, judges[name], tell)

        return dict(zip(models, together(run, models), strict=True))
