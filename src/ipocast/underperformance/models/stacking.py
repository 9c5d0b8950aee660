"""The paper's stack. It names no members, so they are its forest, bagging and boosting."""

from typing import Annotated

import numpy as np
from pydantic import PositiveFloat

from ipocast.core.model import Array, Span, State, nested, unnested
from ipocast.underperformance.classifier import Classifier
from ipocast.underperformance.models.bagging import Bagging
from ipocast.underperformance.models.gradient_boosting import GradientBoosting
from ipocast.underperformance.models.logistic import Logistic
from ipocast.underperformance.models.random_forest import RandomForest

MEMBERS = {"forest.": RandomForest(), "bagging.": Bagging(), "boosting.": GradientBoosting()}
FOLDS = 3


class Stacking(Classifier):
    # Of the logistic regression that weighs the members.
    penalty: Annotated[PositiveFloat, Span(0.1, 10, log=True)] = 1.0

    def learn(self, inputs: Array, labels: Array, seed: int) -> State:
        from sklearn.model_selection import StratifiedKFold

        if np.bincount(labels).min() < FOLDS:
            return {"rate": float(labels.mean())}
        held = np.zeros((len(labels), len(MEMBERS)))
        for fit, rest in StratifiedKFold(FOLDS).split(inputs, labels):
            held[rest] = _chances(_members(inputs[fit], labels[fit], seed), inputs[rest])
        weights = Logistic(penalty=self.penalty).learn(held, labels, seed)
        return _members(inputs, labels, seed) | weights

    def chance(self, state: State, inputs: Array) -> Array:
        return Logistic().chance(state, _chances(state, inputs))


def _members(inputs: Array, labels: Array, seed: int) -> State:
    state: State = {}
    for prefix, member in MEMBERS.items():
        state |= nested(prefix, member.learn(inputs, labels, seed))
    return state


def _chances(state: State, inputs: Array) -> Array:
    return np.column_stack([m.chance(unnested(p, state), inputs) for p, m in MEMBERS.items()])


MODEL = Stacking
