"""Cross-validation's whole job: search each model, blend them, and select one.

Nothing here is given a holdout row.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ipocast.core.console import progress, say
from ipocast.core.errors import InputError
from ipocast.core.metric import arrays
from ipocast.core.model import CONTEXT, Frame, Model, columns
from ipocast.core.task import Task
from ipocast.evaluation.splits import cross_validation
from ipocast.training.blending import cross_fitted, fit_weights, mix
from ipocast.training.judging import Judge
from ipocast.training.lab import Lab, together
from ipocast.training.plan import BLEND, NO_CONTEXT, Plan, Recipe
from ipocast.training.search import Study, Trial, search, trial_count

FEW_EXAMPLES = 100


@dataclass(frozen=True)
class Tuning:
    plan: Plan
    studies: dict[str, Study]
    # Each model's out-of-fold beliefs before and after calibration, and how they scored.
    raw: dict[str, Frame]
    beliefs: dict[str, Frame]
    scores: dict[str, dict[str, Any]]


@dataclass
class _Field:
    """The candidates so far, with their out-of-fold record."""

    raw: dict[str, Frame] = field(default_factory=dict)
    beliefs: dict[str, Frame] = field(default_factory=dict)
    terms: dict[str, Frame] = field(default_factory=dict)
    scores: dict[str, dict[str, Any]] = field(default_factory=dict)

    def enter(self, name: str, judge: Judge, raw: Frame, correct: bool) -> None:
        self.raw[name] = raw
        self.beliefs[name] = judge.adjusted(raw, correct)
        terms = self.terms[name] = judge.terms(self.beliefs[name])
        self.scores[name] = {
            "examples": len(terms),
            "pooled": judge.scores(terms),
            "folds": judge.fold_scores(terms),
        }


def tune(task: Task[Any], lab: Lab, report: Callable[[str, Trial], None]) -> Tuning:
    judge = Judge(task, lab.examples, cross_validation(lab.examples, task.params.folds))
    models = task.candidates()
    judges = {name: own for name in models if (own := _own_judge(name, models[name], judge))}
    studies = _search_all({name: models[name] for name in judges}, judges, lab, report)
    recipes = {
        name: Recipe(
            kind=name, settings=s.model.model_dump(mode="json"), seed=s.trials[s.best].seed
        )
        for name, s in studies.items()
    }
    entered = _Field()
    for name, study in studies.items():
        entered.enter(name, judges[name], study.beliefs, study.model.calibrated)

    general = [name for name in studies if judges[name] is judge]
    baselines = [name for name in general if models[name].baseline]
    team = {name: entered.beliefs[name] for name in general if models[name].calibrated}
    blends: dict[str, dict[str, float]] = {}
    if task.params.blend and len(team) > 1:
        blends[BLEND] = fit_weights(judge, team, lab.examples.index.to_numpy())
        entered.enter(BLEND, judge, cross_fitted(judge, team), correct=False)
        general.append(BLEND)

    def best(names: list[str]) -> str:
        return min(names, key=lambda name: judge.cost(entered.terms[name]))

    leader = best(general)
    if leader in team and BLEND in blends and _within_luck(judge, entered, leader):
        leader = BLEND
    plan = Plan(
        recipes=recipes,
        blends=blends,
        selected=leader,
        standalone=leader,
        baseline=best(baselines),
        deputies={},
    )
    narrow = {name: own for name, own in judges.items() if own is not judge}
    selected = _challenge(plan, narrow, lab, entered)
    if selected == leader:
        deputies = task.deputies({name: entered.terms[name] for name in general}, leader)
        plan = plan.model_copy(update={"deputies": deputies})
    plan = plan.model_copy(update={"selected": selected, "standalone": selected})
    plan = _add_standalone(plan, judges.get(selected, judge), lab, entered)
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


def _rerun(
    recipes: Mapping[str, Recipe], judge: Judge, lab: Lab
) -> tuple[dict[str, Frame], dict[str, Frame]]:
    """Settled recipes' raw and adjusted beliefs on these folds."""
    models = {name: recipe.build(judge.task) for name, recipe in recipes.items()}
    waits = {name: lab.walk(m, judge.folds, recipes[name].seed) for name, m in models.items()}
    raw = {name: wait().beliefs for name, wait in waits.items()}
    return raw, {name: judge.adjusted(raw[name], m.calibrated) for name, m in models.items()}


def _challenge(plan: Plan, narrow: Mapping[str, Judge], lab: Lab, entered: _Field) -> str:
    """A model with folds of its own is selected only by beating the leader on those folds.

    It was tuned on them and the leader was not, so it must win by more than a standard error.
    """
    margins = {plan.selected: 0.0}
    weights = plan.blends.get(plan.selected, {plan.selected: 1.0})
    for name, judge in narrow.items():
        _, beliefs = _rerun({member: plan.recipes[member] for member in weights}, judge, lab)
        terms = judge.terms(mix(beliefs, weights))
        entered.scores[name]["leader"] = judge.scores(terms)
        own = entered.terms[name]
        margins[name] = judge.cost(own) - judge.cost(terms) + _standard_error(judge, own, terms)
    return min(margins, key=margins.__getitem__)


def _within_luck(judge: Judge, entered: _Field, leader: str) -> bool:
    """On few examples, the best of many trials leads by luck, and the blend is the safer choice."""
    own, blend = entered.terms[leader], entered.terms[BLEND]
    lead = judge.cost(blend) - judge.cost(own)
    return len(own) < FEW_EXAMPLES and lead < _standard_error(judge, own, blend)


def _standard_error(judge: Judge, first: Frame, second: Frame) -> float:
    """Of the gap between two models' selection scores."""
    loss = judge.task.metrics[0].loss
    assert loss is not None
    gaps = loss(arrays(first)) - loss(arrays(second))
    return float(gaps.std() / len(gaps) ** 0.5)


def _add_standalone(plan: Plan, judge: Judge, lab: Lab, entered: _Field) -> Plan:
    """Add the selected recipe without market context, if it uses any."""
    weights = plan.blends.get(plan.selected, {plan.selected: 1.0})
    using = [name for name in weights if plan.recipes[name].settings["context"]]
    if not using or not columns(lab.examples, CONTEXT):
        return plan
    twins = {
        name + NO_CONTEXT: recipe.model_copy(
            update={"settings": recipe.settings | {"context": False}}
        )
        for name in using
        for recipe in [plan.recipes[name]]
    }
    raw, beliefs = _rerun(twins, judge, lab)
    entered.raw |= raw
    standalone, blends = plan.selected + NO_CONTEXT, dict(plan.blends)
    if plan.selected in blends:
        blends[standalone] = {n + NO_CONTEXT * (n in using): w for n, w in weights.items()}
        mixed = mix(entered.beliefs | beliefs, blends[standalone])
        entered.enter(standalone, judge, mixed, correct=False)
        # Its weights were fitted on these very folds, so only the holdout may score it.
        del entered.scores[standalone]
    else:
        entered.enter(
            standalone, judge, raw[standalone], twins[standalone].build(judge.task).calibrated
        )
    return plan.model_copy(
        update={"recipes": plan.recipes | twins, "blends": blends, "standalone": standalone}
    )
