"""The paper's steps: impute, scale, SMOTE, ANOVA selection and PCA, fitted on training rows."""

from abc import abstractmethod
from typing import Annotated, Any

import numpy as np
from pydantic import NonNegativeFloat

from ipocast.core.model import Array, Choice, Frame, Span, State
from ipocast.underperformance.beliefs import believe
from ipocast.underperformance.encoding import Encoded, coded, encode, one_hot
from ipocast.underperformance.labels import BELOW

NEIGHBOURS = 5
KEPT_VARIANCE = 0.95


class Prepared(Encoded):
    smote: Annotated[bool, Choice((True, False))] = True
    least_f: Annotated[NonNegativeFloat, Span(0.1, 0.9)] = 0.2
    pca: Annotated[bool, Choice((True, False))] = False

    def prepare(self, train: Frame, seed: int) -> tuple[State, Array, Array]:
        """The fitted steps, and the inputs and labels to learn from."""
        state = self.fit_encoder(train)
        table, labels = coded(state, train), train[BELOW].to_numpy(int)
        if self.smote:
            table, labels = oversample(table, labels, len(state["numbers"]), seed)
        inputs = one_hot(state, table)
        state["kept"] = select(inputs, labels, self.least_f)
        if self.pca and len(state["kept"]) > 1:
            from sklearn.decomposition import PCA

            pca = PCA(KEPT_VARIANCE, svd_solver="covariance_eigh").fit(inputs[:, state["kept"]])
            state |= {"centre": pca.mean_, "axes": np.ascontiguousarray(pca.components_.T)}
        return state, _reduced(state, inputs), labels

    def transform(self, state: State, examples: Frame) -> Array:
        return _reduced(state, encode(state, examples))


class Classifier(Prepared):
    @abstractmethod
    def learn(self, inputs: Array, labels: Array, seed: int) -> State:
        """Fit on inputs that have a column, and labels of both classes.

        A model that can learn nothing from them returns a `rate` to forecast instead.
        """

    @abstractmethod
    def chance(self, state: State, inputs: Array) -> Array: ...

    def own_settings(self) -> dict[str, Any]:
        """The classifier's settings, without those of the steps before it."""
        return self.model_dump(exclude=set(Prepared.model_fields))

    def fit(self, train: Frame, seed: int) -> State:
        from sklearn import config_context

        # Settings and inputs are checked already, and checking again costs more than a small tree.
        with config_context(assume_finite=True, skip_parameter_validation=True):
            state, inputs, labels = self.prepare(train, seed)
            if np.ptp(labels) == 0 or not inputs.size:
                return {"rate": smoothed_rate(train)}
            return state | self.learn(inputs, labels, seed)

    def predict(self, state: State, examples: Frame) -> Frame:
        if "rate" in state:
            return believe(state["rate"], examples)
        return believe(self.chance(state, self.transform(state, examples)), examples)


def smoothed_rate(train: Frame) -> float:
    """The share below the offer price, which one class alone cannot make certain."""
    return float((train[BELOW].sum() + 0.5) / (len(train) + 1))


def oversample(table: Array, labels: Array, numbers: int, seed: int) -> tuple[Array, Array]:
    """Balance the classes. Columns after the first `numbers` are codes, and are never averaged."""
    from imblearn.over_sampling import SMOTE, SMOTENC

    neighbours = min(NEIGHBOURS, np.bincount(labels, minlength=2).min() - 1)
    if neighbours < 1 or not numbers:
        return table, labels
    codes, settings = list(range(numbers, table.shape[1])), {"k_neighbors": int(neighbours)}
    sampler = SMOTENC(codes, **settings) if codes else SMOTE(**settings)
    table, labels = sampler.set_params(random_state=seed).fit_resample(table, labels)
    return table, labels


def select(inputs: Array, labels: Array, least_f: float) -> Array:
    """The columns whose ANOVA F reaches `least_f`, and at least the best one."""
    from sklearn.feature_selection import f_classif

    if np.ptp(labels) == 0 or not inputs.size:
        return np.arange(inputs.shape[1])
    scores = np.nan_to_num(f_classif(inputs, labels)[0])
    return np.flatnonzero(scores >= min(least_f, scores.max()))


def _reduced(state: State, inputs: Array) -> Array:
    inputs = inputs[:, state["kept"]]
    return (inputs - state["centre"]) @ state["axes"] if "axes" in state else inputs
