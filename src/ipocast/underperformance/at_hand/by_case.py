"""The base of the models that keep a separate fit for each case."""

from abc import abstractmethod

import pandas as pd

from ipocast.core.model import Frame, Model, State, nested, unnested
from ipocast.underperformance.beliefs import believe
from ipocast.underperformance.classifier import smoothed_rate


class ByCase(Model):
    @abstractmethod
    def member(self) -> Model:
        """The model that is fitted to each case's rows."""

    def fit(self, train: Frame, seed: int) -> State:
        state: State = {"rate": smoothed_rate(train)}
        for case, rows in train.groupby("case"):
            state |= nested(f"{case}/", self.member().fit(rows, seed))
        return state

    def predict(self, state: State, examples: Frame) -> Frame:
        parts = []
        for case, rows in examples.groupby("case"):
            own = unnested(f"{case}/", state)
            parts.append(self.member().predict(own, rows) if own else believe(state["rate"], rows))
        return pd.concat(parts).loc[examples.index]
