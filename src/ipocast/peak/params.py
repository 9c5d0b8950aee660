"""The peak task's section of `params.yaml`."""

from datetime import date
from itertools import pairwise
from typing import Self

from pydantic import model_validator

from ipocast.core.params import Strict, TaskParams


class Regime(Strict):
    """A period of M2 growth. It includes both of its dates."""

    name: str
    start: date
    end: date
    contraction: bool = False


class PeakParams(TaskParams):
    regimes: tuple[Regime, ...] = ()

    @model_validator(mode="after")
    def _regimes_follow_each_other(self) -> Self:
        backward = any(regime.end < regime.start for regime in self.regimes)
        if backward or any(a.end >= b.start for a, b in pairwise(self.regimes)):
            raise ValueError("regimes must be in order of date, and must not overlap")
        if len({regime.name for regime in self.regimes}) < len(self.regimes):
            raise ValueError("each regime needs a name of its own")
        return self
