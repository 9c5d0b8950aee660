"""The paper's extra trees."""

from typing import Annotated

from pydantic import PositiveInt

from ipocast.core.model import Array, Choice, Span, State
from ipocast.underperformance.forests import Considered, Forest, LeafSize, SplitSize, grow


class ExtraTrees(Forest):
    n_estimators: Annotated[PositiveInt, Span(100, 900, log=True)] = 900
    max_depth: Annotated[PositiveInt | None, Choice((None, 6, 10))] = None
    max_features: Considered = "log2"
    min_samples_split: SplitSize = 10
    min_samples_leaf: LeafSize = 1

    def learn(self, inputs: Array, labels: Array, seed: int) -> State:
        return grow(inputs, labels, seed, splitter="random", **self.own_settings())


MODEL = ExtraTrees
