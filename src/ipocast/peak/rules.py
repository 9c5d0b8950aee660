"""The base of the peak baselines."""

from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from ipocast.core.model import Frame, Model, State
from ipocast.peak.beliefs import MOVES, TYPE
from ipocast.peak.labels import TYPES
from ipocast.peak.scores import naive


class Rule(Model):
    """Point forecasts by a stated rule, with the training rate and quantiles for the rest."""

    baseline: ClassVar[bool] = True
    calibrated: ClassVar[bool] = False

    context: bool = False

    @abstractmethod
    def points(self, state: State, examples: Frame) -> tuple[Any, Any, Any]:
        """The peak, its day and the path type."""

    def fit(self, train: Frame, seed: int) -> State:
        return naive(train) | {"path_type": int(train["actual_path_type"].mode().iloc[0])}

    def predict(self, state: State, examples: Frame) -> Frame:
        peak, day, kind = self.points(state, examples)
        beliefs = {"peak_pct": peak, "peak_day": day, "p_new_high": state["p_new_high"]}
        beliefs |= {name: kind == number for name, number in zip(TYPE, TYPES, strict=True)}
        beliefs |= {name: np.log1p(state[name]) for names in MOVES.values() for name in names}
        return pd.DataFrame(beliefs, examples.index, dtype=float)
