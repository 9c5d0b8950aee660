"""Ridge regressions for the centre and spread of each move, with the training residuals' shape."""

from typing import Annotated

import numpy as np
from pydantic import PositiveFloat

from ipocast.core.model import Array, Span, State
from ipocast.peak.analogues import DRAWS, Analogues


class Ridge(Analogues):
    penalty: Annotated[PositiveFloat, Span(20, 2000, log=True)] = 200
    spread_penalty: Annotated[PositiveFloat, Span(200, 20_000, log=True)] = 2000

    def learn(self, inputs: Array, moves: Array, seed: int) -> State:
        from sklearn import linear_model

        def regress(targets: Array, penalty: float) -> Array:
            fit = linear_model.Ridge(penalty).fit(inputs, targets)
            return np.vstack([fit.intercept_, fit.coef_.T])

        centre = regress(moves, self.penalty)
        misses = moves - _line(inputs, centre)
        spread = regress(abs(misses), self.spread_penalty)
        misses /= _spread(inputs, spread)
        rows = misses[:, 0].argsort(kind="stable")[(DRAWS * len(misses)).astype(int)]
        # The falls keep their pairing with the rises, but take the whole sample's quantiles.
        falls = np.quantile(misses[:, 1], DRAWS)[misses[rows, 1].argsort().argsort()]
        misses = np.column_stack([misses[rows, 0], falls])
        return {"centre": centre, "spread": spread, "rows": rows, "misses": misses}

    def draw(self, state: State, inputs: Array) -> tuple[Array, Array]:
        centre, spread = _line(inputs, state["centre"]), _spread(inputs, state["spread"])
        rows = np.broadcast_to(state["rows"], (len(inputs), len(DRAWS)))
        return rows, centre[:, None] + spread[:, None] * state["misses"]


def _line(inputs: Array, weights: Array) -> Array:
    values: Array = weights[0] + inputs @ weights[1:]
    return values


def _spread(inputs: Array, weights: Array) -> Array:
    spread: Array = np.maximum(_line(inputs, weights), weights[0] / 3 + 1e-9)
    return spread


MODEL = Ridge
