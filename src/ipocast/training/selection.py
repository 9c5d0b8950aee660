"""From each model's best trial to a plan: the blend, the selected model and its stand-in."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ipocast.core.metric import arrays
from ipocast.core.model import CONTEXT, Frame, columns
from ipocast.training.blending import Team, mix
from ipocast.training.judging import Judge
from ipocast.training.lab import Lab
from ipocast.training.plan import BLEND, NO_CONTEXT, Plan, Recipe
from ipocast.training.search import Study

FEW_EXAMPLES = 100


@dataclass
class Entrants:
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


def select(
    studies: Mapping[str, Study], judges: Mapping[str, Judge], judge: Judge, lab: Lab
) -> tuple[Plan, Entrants]:
    """Each study has its own entry in `judges`, which for most is the common `judge`."""
    entered = Entrants()
    for name, study in studies.items():
        entered.enter(name, judges[name], study.beliefs, study.model.calibrated)
    general = {name: study.model for name, study in studies.items() if judges[name] is judge}

    def best(*names: str) -> str:
        return min(names, key=lambda name: judge.cost(entered.terms[name]))

    leader, blends = best(*general), {}
    members = [name for name, model in general.items() if model.calibrated]
    if judge.task.params.blend and len(members) > 1:
        team = Team(judge, entered.beliefs, {name: entered.terms[name] for name in members})
        blends[BLEND] = team.weights(lab.examples.index.to_numpy())
        entered.enter(BLEND, judge, team.cross_fitted(), correct=False)
        safer = leader in members and _blend_is_safer(team, entered.terms[BLEND], leader)
        leader = BLEND if safer else best(leader, BLEND)
    plan = Plan(
        recipes={name: _recipe(name, study) for name, study in studies.items()},
        blends=blends,
        selected=leader,
        standalone=leader,
        baseline=best(*(name for name, model in general.items() if model.baseline)),
        deputies={},
    )
    narrow = {name: own for name, own in judges.items() if own is not judge}
    selected, deputies = _challenge(plan, narrow, lab, entered), {}
    if selected == leader:
        deputies = judge.task.deputies({n: entered.terms[n] for n in (*general, *blends)}, leader)
    chosen = {"selected": selected, "standalone": selected, "deputies": deputies}
    plan = plan.model_copy(update=chosen)
    return _add_standalone(plan, judges.get(selected, judge), lab, entered), entered


def _recipe(name: str, study: Study) -> Recipe:
    settings = study.model.model_dump(mode="json")
    return Recipe(kind=name, settings=settings, seed=study.trials[study.best].seed)


def _blend_is_safer(team: Team, blend: Frame, leader: str) -> bool:
    """The leader's score is flattered by being the best of many, and the blend's is not.

    So the blend need only beat the picking of one model, each fold's from the other folds. On few
    examples even that is mostly luck, and the leader must be a standard error ahead.
    """
    judge, own = team.judge, team.terms[leader]
    if judge.cost(blend) < judge.cost(judge.terms(team.cross_fitted(size=1))):
        return True
    lead = judge.cost(blend) - judge.cost(own)
    return len(own) < FEW_EXAMPLES and lead < _standard_error(judge, own, blend)


def _rerun(
    recipes: Mapping[str, Recipe], judge: Judge, lab: Lab
) -> tuple[dict[str, Frame], dict[str, Frame]]:
    """Settled recipes' raw and adjusted beliefs on these folds."""
    models = {name: recipe.build(judge.task) for name, recipe in recipes.items()}
    waits = {name: lab.walk(m, judge.folds, recipes[name].seed) for name, m in models.items()}
    raw = {name: wait().beliefs for name, wait in waits.items()}
    return raw, {name: judge.adjusted(raw[name], m.calibrated) for name, m in models.items()}


def _challenge(plan: Plan, narrow: Mapping[str, Judge], lab: Lab, entered: Entrants) -> str:
    """A model with folds of its own is selected only by beating the leader on those folds.

    It was tuned on them and the leader was not, so it must win by more than a standard error.
    """
    margins = {plan.selected: 0.0}
    weights = plan.weights(plan.selected)
    for name, judge in narrow.items():
        _, beliefs = _rerun({member: plan.recipes[member] for member in weights}, judge, lab)
        terms = judge.terms(mix(beliefs, weights))
        entered.scores[name]["leader"] = judge.scores(terms)
        own = entered.terms[name]
        margins[name] = judge.cost(own) - judge.cost(terms) + _standard_error(judge, own, terms)
    return min(margins, key=margins.__getitem__)


def _standard_error(judge: Judge, first: Frame, second: Frame) -> float:
    """Of the gap between two models' selection scores."""
    loss = judge.task.metrics[0].loss
    assert loss is not None
    gaps = loss(arrays(first)) - loss(arrays(second))
    return float(gaps.std() / len(gaps) ** 0.5)


def _add_standalone(plan: Plan, judge: Judge, lab: Lab, entered: Entrants) -> Plan:
    """Add the selected recipe without market context, if it uses any."""
    weights = plan.weights(plan.selected)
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
