"""Boosted trees that correct the anchor, under a Poisson loss."""

from typing import Annotated

import numpy as np
import xgboost
from pydantic import PositiveFloat, PositiveInt

from ipocast.core.model import Array, Frame, Span, State
from ipocast.issuance.anchor import Anchored
from ipocast.issuance.counts import USUAL_DISPERSION
from ipocast.issuance.regression import MeanModel


class Boosted(Anchored, MeanModel):
    trees: Annotated[PositiveInt, Span(40, 300, log=True)] = 120
    depth: Annotated[PositiveInt, Span(1, 4)] = 2
    learning_rate: PositiveFloat = 0.05
    # Roughly the fewest deals in a leaf.
    leaf: Annotated[PositiveFloat, Span(30, 1000, log=True)] = 200.0

    def learn(self, train: Frame, seed: int) -> State:
        state = self.fit_anchor(train)
        data = self._matrix(state, train)
        # As under a negative binomial, a busy week says less than its count suggests.
        weights = self.weights(train) / (1 + USUAL_DISPERSION * np.exp(data.get_base_margin()))
        data.set_info(label=train["actual_count"].to_numpy(), weight=weights)
        settings = {
            "objective": "count:poisson",
            "max_depth": self.depth,
            "eta": self.learning_rate,
            "min_child_weight": self.leaf,
            "subsample": 0.7,
            "colsample_bynode": 0.5,
            "max_bin": 32,
            "nthread": 1,
            "seed": seed,
        }
        return state | {"booster": xgboost.train(settings, data, self.trees)}

    def mean(self, state: State, examples: Frame) -> Array:
        return np.asarray(state["booster"].predict(self._matrix(state, examples)), float)

    def _matrix(self, state: State, examples: Frame) -> xgboost.DMatrix:
        seen = self.read(state, examples)
        week = examples[["horizon", "x_trading_days"]].to_numpy()
        inputs = np.hstack(
            [seen.pace, seen.signals, seen.past[:, :2, 0], seen.past[:, :1, 1], week]
        )
        return xgboost.DMatrix(inputs, base_margin=np.log(seen.anchor), nthread=1)


MODEL = Boosted
