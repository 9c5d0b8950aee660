"""The base of the baselines that average the last few weeks."""

from typing import ClassVar

import numpy as np

from ipocast.core.model import Array, Frame, State
from ipocast.issuance.examples import COUNTS
from ipocast.issuance.regression import MeanModel


def moving_average(examples: Frame, weeks: int) -> Array:
    """The mean of the last `weeks` weeks, or of as many of them as are known."""
    means: Array = np.nanmean(examples[COUNTS[:weeks]].to_numpy(), axis=1)
    return means


class MovingAverage(MeanModel):
    baseline: ClassVar[bool] = True
    calibrated: ClassVar[bool] = False
    weeks: ClassVar[int]

    context: bool = False

    def learn(self, train: Frame, seed: int) -> State:
        return {}

    def mean(self, state: State, examples: Frame) -> Array:
        return moving_average(examples, self.weeks)
