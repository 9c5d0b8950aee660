"""The paper's bagging: each tree sees a draw of the rows and of the columns."""

from typing import Annotated

from pydantic import PositiveInt

from ipocast.core.model import Array, Choice, Span, State
from ipocast.underperformance.forests import Forest, LeafSize, Share, grow


class Bagging(Forest):
    n_estimators: Annotated[PositiveInt, Span(10, 100)] = 10
    max_samples: Annotated[Share, Span(0.3, 1)] = 1.0
    max_features: Annotated[Share, Span(0.2, 0.8)] = 0.5
    bootstrap: Annotated[bool, Choice((False, True))] = False
    bootstrap_features: Annotated[bool, Choice((True, False))] = True
    min_samples_leaf: LeafSize = 1

    def learn(self, inputs: Array, labels: Array, seed: int) -> State:
        settings = self.own_settings()
        return grow(inputs, labels, seed, subspace=settings.pop("max_features"), **settings)


MODEL = Bagging
