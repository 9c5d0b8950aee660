"""Ridge regression of counts, and the base of the models that forecast only a mean."""

from abc import abstractmethod

import numpy as np

from ipocast.core.model import Array, Frame, Model, State
from ipocast.issuance.counts import believe, fit_dispersions

REWEIGHTINGS = 3


class MeanModel(Model):
    """Learns the expected count. The spread around it comes from its errors."""

    @abstractmethod
    def learn(self, train: Frame, seed: int) -> State: ...

    @abstractmethod
    def mean(self, state: State, examples: Frame) -> Array: ...

    def fit(self, train: Frame, seed: int) -> State:
        state = self.learn(train, seed)
        return state | {"dispersions": fit_dispersions(self.mean(state, train), train)}

    def predict(self, state: State, examples: Frame) -> Frame:
        return believe(self.mean(state, examples), state, examples)


def regress(
    inputs: Array, counts: Array, exposure: Array, weights: Array, penalty: Array, dispersion: float
) -> Array:
    """The intercept and slopes of `log(mean / exposure)`, with a ridge `penalty` for each slope.

    It is a negative-binomial fit, made as Poisson fits that are reweighted by their own means.
    """
    from sklearn.linear_model import PoissonRegressor

    # One faint ordinary week keeps the intercept finite when every count is zero.
    rows = np.vstack([inputs / np.sqrt(penalty), np.zeros(inputs.shape[1])])
    rates, mean = np.append(counts / exposure, 1), exposure
    fit = PoissonRegressor(solver="newton-cholesky", warm_start=True, tol=1e-6)
    for _ in range(REWEIGHTINGS if dispersion else 1):
        say = np.append(weights * exposure / (1 + dispersion * mean), 1e-3)
        fit.set_params(alpha=1 / say.sum()).fit(rows, rates, say)
        mean = exposure * fit.predict(rows[:-1])
    return np.append(fit.intercept_, fit.coef_ / np.sqrt(penalty))


def linear(inputs: Array, lines: Array) -> Array:
    """Each row of inputs under its own line [n, 1 + inputs], or all under one."""
    values: Array = lines[..., 0] + (inputs * lines[..., 1:]).sum(axis=-1)
    return values
