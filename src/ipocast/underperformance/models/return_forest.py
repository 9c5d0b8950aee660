"""Extra trees on the return."""

from typing import Annotated

from pydantic import PositiveInt

from ipocast.core.model import Array, Span, State
from ipocast.training.trees import total
from ipocast.underperformance.forests import Share, grow
from ipocast.underperformance.regression import Regression


class ReturnForest(Regression):
    n_estimators: PositiveInt = 300
    max_features: Annotated[Share, Span(0.2, 0.7)] = 0.4
    min_samples_leaf: Annotated[PositiveInt, Span(3, 15, log=True)] = 5

    def learn(self, inputs: Array, weakness: Array, weights: Array, seed: int) -> State:
        settings = self.model_dump(exclude=set(Regression.model_fields))
        return grow(inputs, weakness, seed, weights=weights, splitter="random", **settings)

    def weakness(self, state: State, inputs: Array) -> Array:
        return total(state, inputs)


MODEL = ReturnForest
