"""The rule that the peak is the highest high so far, with each day's own rate and quantiles."""

import pandas as pd

from ipocast.core.model import Frame, State
from ipocast.peak.models.week_one import WeekOne
from ipocast.peak.scores import naive


class SoFar(WeekOne):
    def fit(self, train: Frame, seed: int) -> State:
        return {"days": {str(day): naive(rows) for day, rows in train.groupby("day")}}

    def predict(self, state: State, examples: Frame) -> Frame:
        days = pd.DataFrame(state["days"]).T.rename(index=int)
        own = days.reindex(examples["day"], method="nearest").set_axis(examples.index)
        return super().predict(dict(own.items()), examples)


MODEL = SoFar
