"""Averages of scikit-learn's trees.

Its forests spend about a millisecond on each tree's set-up, which is most of the time that a small
market takes. So one tree is refitted in a loop. On labels of 0 and 1, a regression tree makes the
splits of a Gini classifier, and it checks less.
"""

from typing import Annotated, Any, Literal, TypeAlias

import numpy as np
from pydantic import Field, PositiveInt

from ipocast.core.model import Array, Choice, Span, State
from ipocast.evaluation.calibration import logistic
from ipocast.training.trees import MOST_ROWS, Tree, flatten, total
from ipocast.underperformance.classifier import Classifier

Share: TypeAlias = Annotated[float, Field(gt=0, le=1)]
SplitSize: TypeAlias = Annotated[int, Field(ge=2), Span(2, 20)]
LeafSize: TypeAlias = Annotated[PositiveInt, Span(1, 40, log=True)]
Considered: TypeAlias = Annotated[Literal["log2", "sqrt"] | Share, Choice(("log2", "sqrt", 0.4))]


class Forest(Classifier):
    def chance(self, state: State, inputs: Array) -> Array:
        return total(state, inputs)


class Boosted(Classifier):
    """Trees whose values add to the log-odds at the `start`."""

    def chance(self, state: State, inputs: Array) -> Array:
        return logistic(state["start"] + total(state, inputs))


def grow(
    inputs: Array,
    targets: Array,
    seed: int,
    *,
    n_estimators: int,
    weights: Array | None = None,
    bootstrap: bool = False,
    max_samples: float = 1.0,
    subspace: float | None = None,
    bootstrap_features: bool = False,
    **settings: Any,
) -> State:
    """Trees whose values sum to the forest's mean. Each may see a `subspace` of the columns."""
    from sklearn import config_context
    from sklearn.tree import DecisionTreeRegressor

    random, (rows, width) = np.random.RandomState(seed), inputs.shape
    grower = DecisionTreeRegressor(random_state=random, **settings)
    inputs, targets = np.asfortranarray(inputs, np.float32), targets.astype(float)
    trees, taken = [], min(max(int(max_samples * rows), 1), MOST_ROWS)
    with config_context(skip_parameter_validation=True):
        for _ in range(n_estimators):
            counts, columns, seen = weights, np.arange(width), inputs
            if bootstrap or taken < rows:
                drawn = random.choice(rows, taken, bootstrap)
                counts = np.bincount(drawn, minlength=rows) * (1.0 if weights is None else weights)
            if subspace:
                columns = random.choice(width, max(int(subspace * width), 1), bootstrap_features)
                seen = inputs[:, columns]
            tree = Tree.of(grower.fit(seen, targets, counts, check_input=False))
            feature = columns[np.maximum(tree.feature, 0)]
            trees.append(tree._replace(feature=feature, value=tree.value / n_estimators))
    return flatten(trees)
