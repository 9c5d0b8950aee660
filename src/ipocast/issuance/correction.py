"""A negative-binomial regression around the anchor, for each horizon."""

import numpy as np
from pydantic import PositiveFloat

from ipocast.core.model import Array, Frame, State
from ipocast.issuance.anchor import Anchored, Reading
from ipocast.issuance.counts import USUAL_DISPERSION
from ipocast.issuance.regression import MeanModel, linear, regress
from ipocast.issuance.weeks import HORIZONS


class Correction(Anchored, MeanModel):
    penalty: PositiveFloat = 20.0

    def learn(self, train: Frame, seed: int) -> State:
        state = self.fit_anchor(train)
        seen = self.read(state, train)
        return state | {"lines": self.lines(_inputs(seen), seen.anchor, train, self.penalty)}

    def mean(self, state: State, examples: Frame) -> Array:
        seen = self.read(state, examples)
        return seen.anchor * factor(_inputs(seen), state["lines"], examples)

    def lines(self, inputs: Array, exposure: Array, train: Frame, penalty: float) -> Array:
        """Each horizon's correction of `exposure`."""
        columns = inputs, train["actual_count"].to_numpy(), exposure, self.weights(train)
        penalties = np.full(inputs.shape[1], penalty)
        parts = ([c[train["horizon"].to_numpy() == ahead] for c in columns] for ahead in HORIZONS)
        return np.array([regress(x, y, e, w, penalties, USUAL_DISPERSION) for x, y, e, w in parts])


def factor(inputs: Array, lines: Array, examples: Frame) -> Array:
    factors: Array = np.exp(linear(inputs, lines[examples["horizon"].to_numpy() - 1]))
    return factors


def _inputs(seen: Reading) -> Array:
    # A busy market's counts show a change of pace sooner than a quiet one's.
    pace = seen.anchor / np.exp(seen.pace[:, 2])
    sureness = 4 * (pace / (pace + 6) - 0.4)
    # Windows shut faster than they open, so a shortfall and a falling index get their own slopes.
    falls = np.minimum(np.column_stack([seen.past[:, 0, 0], seen.signals[:, 0]]), 0)
    return np.hstack([seen.pace, seen.signals, seen.pace[:, :2] * sureness[:, None], falls])
