"""The paper's gradient boosting."""

from typing import Annotated

from pydantic import PositiveFloat, PositiveInt

from ipocast.core.model import Array, Span, State
from ipocast.evaluation.calibration import logit
from ipocast.training.trees import Tree, flatten
from ipocast.underperformance.forests import Boosted, Considered, LeafSize, Share, SplitSize


class GradientBoosting(Boosted):
    n_estimators: Annotated[PositiveInt, Span(50, 200)] = 100
    learning_rate: Annotated[PositiveFloat, Span(0.01, 0.2, log=True)] = 0.2
    subsample: Annotated[Share, Span(0.4, 0.9)] = 0.5
    max_depth: Annotated[PositiveInt, Span(1, 4)] = 3
    max_features: Considered = "sqrt"
    min_samples_split: SplitSize = 9
    min_samples_leaf: LeafSize = 5

    def learn(self, inputs: Array, labels: Array, seed: int) -> State:
        from sklearn.ensemble import GradientBoostingClassifier

        fit = GradientBoostingClassifier(**self.own_settings(), random_state=seed)
        trees = map(Tree.of, fit.fit(inputs, labels).estimators_[:, 0])
        steps = [tree._replace(value=self.learning_rate * tree.value) for tree in trees]
        return flatten(steps) | {"start": float(logit(labels.mean()))}


MODEL = GradientBoosting
