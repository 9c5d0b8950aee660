"""The week-one rule: the peak is the highest high so far, on its day."""

from typing import Any

from ipocast.core.model import Frame, State
from ipocast.peak.labels import path_type
from ipocast.peak.rules import Rule


class WeekOne(Rule):
    def points(self, state: State, examples: Frame) -> tuple[Any, Any, Any]:
        high, high_day, low, low_day = examples[["high", "high_day", "low", "low_day"]].to_numpy().T
        return high - 1, high_day, path_type(high, high_day, low, low_day)


MODEL = WeekOne
