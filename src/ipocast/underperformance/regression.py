"""The base of the models that learn from how far each deal rose or fell, not only which way.

A deal that ends 1% above its offer price teaches little about safety, and one that ends 60% above
teaches much. The first day's return counts too, as it carries less of the month's noise.
"""

from abc import abstractmethod
from math import log
from typing import Annotated

from pydantic import Field, PositiveFloat

from ipocast.core.model import Array, Frame, Span, State
from ipocast.evaluation.calibration import logistic, recency
from ipocast.underperformance.beliefs import believe
from ipocast.underperformance.classifier import smoothed_rate
from ipocast.underperformance.encoding import Encoded, encode
from ipocast.underperformance.labels import BELOW, FIRST_DAY, RETURN, squashed

# The log return beyond which a deal counts as a clear success or a clear failure.
CLEAR = 0.12
# Log-odds for each unit of weakness. Calibration refines it once there are forecasts to check.
SLOPE = 3.0


class Regression(Encoded):
    first_day_share: Annotated[float, Field(ge=0, le=1), Span(0.1, 0.6)] = 0.35
    half_life_years: Annotated[PositiveFloat, Span(3, 30, log=True)] = 8

    @abstractmethod
    def learn(self, inputs: Array, weakness: Array, weights: Array, seed: int) -> State:
        """Regress weakness, which has a weighted mean of zero, on the inputs."""

    @abstractmethod
    def weakness(self, state: State, inputs: Array) -> Array: ...

    def fit(self, train: Frame, seed: int) -> State:
        state = self.fit_encoder(train)
        inputs = encode(state, train)
        if not inputs.size:
            return {"rate": smoothed_rate(train)}
        month = squashed(train[RETURN], CLEAR)
        first_day = squashed(train[FIRST_DAY], CLEAR).fillna(month)
        weakness = -(month + self.first_day_share * (first_day - month)).to_numpy()
        weights = recency(train["as_of"].to_numpy(), 365.25 * self.half_life_years)
        weights /= weights.mean()
        below = weights @ train[BELOW].to_numpy()
        state["odds"] = log((below + 0.5) / (len(train) - below + 0.5))
        return state | self.learn(inputs, weakness - (weights * weakness).mean(), weights, seed)

    def predict(self, state: State, examples: Frame) -> Frame:
        if "rate" in state:
            return believe(state["rate"], examples)
        weakness = self.weakness(state, encode(state, examples))
        return believe(logistic(state["odds"] + SLOPE * weakness), examples)
