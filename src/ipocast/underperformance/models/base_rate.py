"""A baseline: every deal has the share that fell in training."""

from typing import ClassVar

from ipocast.core.model import Frame, Model, State
from ipocast.underperformance.beliefs import believe
from ipocast.underperformance.classifier import smoothed_rate


class BaseRate(Model):
    baseline: ClassVar[bool] = True
    calibrated: ClassVar[bool] = False

    context: bool = False

    def fit(self, train: Frame, seed: int) -> State:
        return {"rate": smoothed_rate(train)}

    def predict(self, state: State, examples: Frame) -> Frame:
        return believe(state["rate"], examples)


MODEL = BaseRate
