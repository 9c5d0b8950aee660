"""The paper's random forest."""

from typing import Annotated

from pydantic import PositiveInt

from ipocast.core.model import Array, Choice, Span, State
from ipocast.underperformance.forests import Considered, Forest, LeafSize, SplitSize, grow


class RandomForest(Forest):
    n_estimators: Annotated[PositiveInt, Span(20, 300)] = 20
    max_depth: Annotated[PositiveInt | None, Choice((4, 6, 10))] = 10
    max_features: Considered = "log2"
    min_samples_split: SplitSize = 7
    min_samples_leaf: LeafSize = 1

    def learn(self, inputs: Array, labels: Array, seed: int) -> State:
        return grow(inputs, labels, seed, bootstrap=True, **self.own_settings())


MODEL = RandomForest
