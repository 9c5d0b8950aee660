"""The base of the models that keep a separate fit for each case."""

from abc import abstractmethod

import pandas as pd

from ipocast.core.model import Frame, Model, State
from ipocast.underperformance.beliefs import believe
from ipocast.underperformance.classifier import smoothed_rate


class ByCase(Model):
    @abstractmethod
    def member(self) -> Model:
        """The model that is fitted to each case's rows."""

    def fit(self, train: Frame, seed: int) -> State:
        # One flat table, as a stored state is.
        return {"rate": smoothed_rate(train)} | {
            f"{case}/{name}": value
            for case, rows in train.groupby("case")
            for name, value in self.member().fit(rows, seed).items()
        }

    def predict(self, state: State, examples: Frame) -> Frame:
        parts = []
        for case, rows in examples.groupby("case"):
            own = {k.partition("/")[2]: v for k, v in state.items() if k.startswith(f"{case}/")}
            parts.append(self.member().predict(own, rows) if own else believe(state["rate"], rows))
        return pd.concat(parts).loc[examples.index]
