"""The base of the tabular models, which replay other listings' months on this one's week."""

from abc import abstractmethod

import numpy as np
import pandas as pd

from ipocast.core.model import Array, Frame, Model, State
from ipocast.evaluation.metrics import LEVELS
from ipocast.peak.beliefs import ALL_DAYS, EXCESS_LEVELS, believe
from ipocast.peak.features import summary
from ipocast.peak.labels import HIGH_TIMING, LOW_TIMING, TYPES, path_type
from ipocast.training.scaling import fit_scaler, scaled

# Each forecast rests on this many equally likely futures.
DRAWS = (np.arange(200) + 0.5) / 200
CHUNK = 1000
DAY_BLUR = np.exp(-0.5 * ((ALL_DAYS[:, None] - ALL_DAYS) / 1.2) ** 2)
# A rise is skewed like a log-normal that starts a little below zero.
SHIFT = 0.6


def squash(rise: Array) -> Array:
    """A rise in units of volatility, made roughly normal. It is linear for a fall."""
    squashed: Array = np.log(np.maximum(rise, 0) + SHIFT) + np.minimum(rise, 0) / SHIFT
    return squashed


def unsquash(squashed: Array) -> Array:
    over = squashed - np.log(SHIFT)
    rise: Array = SHIFT * (np.expm1(np.maximum(over, 0)) + np.minimum(over, 0))
    return rise


class Analogues(Model):
    @abstractmethod
    def learn(self, inputs: Array, moves: Array, seed: int) -> State:
        """Fit on scaled features and on squashed moves [n, 2]: the rise, then the fall."""

    @abstractmethod
    def draw(self, state: State, inputs: Array) -> tuple[Array, Array]:
        """For each example, its analogues' row numbers [n, draws] and moves [n, draws, 2]."""

    def fit(self, train: Frame, seed: int) -> State:
        values = summary(train)
        scaler = fit_scaler(values)
        moves = np.log1p(train[["actual_upside", "actual_drawdown"]].to_numpy()) * [1, -1]
        moves = squash(moves / train[["volatility"]].to_numpy())
        timing = train[[HIGH_TIMING, LOW_TIMING]].to_numpy()
        return {"scaler": scaler, "timing": timing} | self.learn(
            scaled(values, scaler), moves, seed
        )

    def predict(self, state: State, examples: Frame) -> Frame:
        starts = range(0, len(examples), CHUNK)
        return pd.concat(self._replay(state, examples.iloc[s : s + CHUNK]) for s in starts)

    def _replay(self, state: State, examples: Frame) -> Frame:
        inputs = scaled(summary(examples), state["scaler"])
        rows, moves = self.draw(state, inputs)
        rise, fall = unsquash(moves).transpose(2, 0, 1)
        names = ["x_gap", "x_cushion", "volatility", "high", "high_day", "low", "low_day"]
        gap, cushion, unit, high, high_day, low, low_day = (
            examples[names].to_numpy(float).T[..., None]
        )
        today, last = (examples[name].to_numpy()[:, None, None] for name in ("day", "window_days"))
        days = today + np.ceil(state["timing"][rows] * (last - today)).astype(int)
        over, under = np.maximum(rise - gap, 0) * unit, np.maximum(fall - cushion, 0) * unit
        higher = over > 0
        kinds = path_type(
            high * np.exp(over),
            np.where(higher, days[..., 0], high_day),
            low * np.exp(-under),
            np.where(under > 0, days[..., 1], low_day),
        )
        count = higher.sum(axis=1)
        # The new highs are the last `count` of the sorted draws.
        places = (len(DRAWS) - count[:, None] * (1 - EXCESS_LEVELS)).astype(int)
        excess = np.take_along_axis(np.sort(over), places.clip(max=len(DRAWS) - 1), axis=1)
        cells = np.arange(len(days))[:, None] * len(ALL_DAYS) + days[..., 0] - 1
        when = np.bincount(cells[higher], minlength=len(days) * len(ALL_DAYS)).reshape(
            len(days), -1
        )
        return believe(
            examples,
            new_high=(count + 0.5) / (len(DRAWS) + 1),
            excess=excess,
            days=when @ (DAY_BLUR / DAY_BLUR.sum(axis=1, keepdims=True)),
            types=np.column_stack([(kinds == kind).mean(axis=1) for kind in TYPES]),
            upside=np.quantile(rise, LEVELS, axis=1).T * unit,
            drawdown=np.quantile(-fall, LEVELS, axis=1).T * unit,
        )
