"""The forest and the kernel regression on the return, averaged. Their errors differ."""

from typing import Annotated

from pydantic import Field

from ipocast.core.model import Array, Span, State
from ipocast.underperformance.models.return_forest import ReturnForest
from ipocast.underperformance.models.return_kernel import ReturnKernel
from ipocast.underperformance.regression import Regression

FOREST, KERNEL = ReturnForest(), ReturnKernel()


class ReturnPair(Regression):
    forest_share: Annotated[float, Field(ge=0, le=1), Span(0.2, 0.8)] = 0.5

    def learn(self, inputs: Array, weakness: Array, weights: Array, seed: int) -> State:
        lesson = inputs, weakness, weights, seed
        return FOREST.learn(*lesson) | KERNEL.learn(*lesson)

    def weakness(self, state: State, inputs: Array) -> Array:
        forest, kernel = FOREST.weakness(state, inputs), KERNEL.weakness(state, inputs)
        return self.forest_share * forest + (1 - self.forest_share) * kernel


MODEL = ReturnPair
