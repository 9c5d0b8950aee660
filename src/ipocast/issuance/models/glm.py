"""The paper's Poisson GLM, for each horizon. Raw counts enter its exponent, so booms inflate it."""

from typing import ClassVar

import numpy as np

from ipocast.core.model import Array, Frame, State
from ipocast.issuance.examples import COUNTS
from ipocast.issuance.panel import season_terms
from ipocast.issuance.regression import MeanModel, linear, regress
from ipocast.issuance.rules import moving_average
from ipocast.issuance.weeks import HORIZONS, week_of

# Too faint to move a fit. It only keeps a constant column from breaking one.
PENALTY = 1e-4
# Beyond any market, and short of overflow.
MOST_DEALS = 1e5


class GLM(MeanModel):
    baseline: ClassVar[bool] = True
    calibrated: ClassVar[bool] = False

    context: bool = False

    def learn(self, train: Frame, seed: int) -> State:
        inputs, counts, ones = _inputs(train), train["actual_count"].to_numpy(), np.ones(len(train))
        penalty = np.full(inputs.shape[1], PENALTY)
        lines = [
            regress(inputs[rows], counts[rows], ones[rows], ones[rows], penalty, 0)
            for rows in (train["horizon"].to_numpy() == horizon for horizon in HORIZONS)
        ]
        return {"lines": np.array(lines)}

    def mean(self, state: State, examples: Frame) -> Array:
        logs = linear(_inputs(examples), state["lines"][examples["horizon"].to_numpy() - 1])
        means: Array = np.exp(np.minimum(logs, np.log(MOST_DEALS)))
        return means


def _inputs(examples: Frame) -> Array:
    lags = examples[[COUNTS[0], COUNTS[1], COUNTS[3]]].to_numpy()
    return np.column_stack(
        [lags, moving_average(examples, 4), season_terms(week_of(examples["as_of"]))]
    )


MODEL = GLM
