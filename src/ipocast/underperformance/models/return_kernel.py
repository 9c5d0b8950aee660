"""Kernel ridge regression on the return: a smooth average over deals that look alike."""

from typing import Annotated

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from ipocast.core.model import Array, Span, State
from ipocast.underperformance.regression import Regression

# No input is ruled out by one sample's correlation.
LEAST_RELEVANCE = 0.02


class ReturnKernel(Regression):
    penalty: Annotated[PositiveFloat, Span(1, 10, log=True)] = 3
    closeness: Annotated[PositiveFloat, Span(0.1, 0.8, log=True)] = 0.3
    # How much more an input counts toward likeness when it correlates with the return.
    focus: Annotated[NonNegativeFloat, Span(0.4, 1.2)] = 0.75
    # The deals that stand for the rest, which keeps the cost linear.
    landmarks: PositiveInt = 500

    def learn(self, inputs: Array, weakness: Array, weights: Array, seed: int) -> State:
        from sklearn.feature_selection import r_regression
        from sklearn.kernel_approximation import Nystroem
        from sklearn.linear_model import Ridge

        relevance = abs(r_regression(inputs, weakness)) if np.ptp(weakness) else inputs[0] * 0
        stretch = (relevance + LEAST_RELEVANCE) ** self.focus
        stretch *= np.sqrt(self.closeness / (stretch @ stretch))
        basis = Nystroem(gamma=1, n_components=min(self.landmarks, len(inputs)), random_state=seed)
        ridge = Ridge(self.penalty, fit_intercept=False)
        ridge.fit(basis.fit_transform(inputs * stretch), weakness, weights)
        pulls = basis.normalization_.T @ ridge.coef_
        return {"stretch": stretch, "landmarks": basis.components_, "pulls": pulls}

    def weakness(self, state: State, inputs: Array) -> Array:
        own, others = inputs * state["stretch"], state["landmarks"]
        distances = (own**2).sum(axis=1)[:, None] - 2 * own @ others.T + (others**2).sum(axis=1)
        pulled: Array = np.exp(-distances) @ state["pulls"]
        return pulled


MODEL = ReturnKernel
