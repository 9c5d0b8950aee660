"""A baseline: avoid every deal. Its chance is the base rate."""

from ipocast.core.model import Frame, State
from ipocast.underperformance.beliefs import ALWAYS
from ipocast.underperformance.models.base_rate import BaseRate


class FlagAll(BaseRate):
    def predict(self, state: State, examples: Frame) -> Frame:
        return super().predict(state, examples).assign(**{ALWAYS: 1.0})


MODEL = FlagAll
