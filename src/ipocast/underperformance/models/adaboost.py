"""The paper's AdaBoost, by SAMME: scikit-learn no longer has SAMME.R."""

from typing import Annotated

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from ipocast.core.model import Array, Span, State
from ipocast.training.trees import Tree, flatten
from ipocast.underperformance.forests import Boosted


class AdaBoost(Boosted):
    n_estimators: Annotated[PositiveInt, Span(30, 200, log=True)] = 200
    learning_rate: Annotated[PositiveFloat, Span(0.1, 1, log=True)] = 1.0

    def learn(self, inputs: Array, labels: Array, seed: int) -> State:
        from sklearn.ensemble import AdaBoostClassifier

        fit = AdaBoostClassifier(**self.own_settings(), random_state=seed)
        try:
            fit.fit(inputs, labels)
        except ValueError:  # the first stump is no better than chance
            return {"rate": float(labels.mean())}
        votes = 2 * fit.estimator_weights_ / fit.estimator_weights_.sum()
        stumps = [
            stump._replace(value=np.where(stump.value > 0.5, vote, -vote))
            for stump, vote in zip(map(Tree.of, fit.estimators_), votes, strict=False)
        ]
        return flatten(stumps) | {"start": 0.0}


MODEL = AdaBoost
