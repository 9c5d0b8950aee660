"""The paper's baseline: the training medians, and the commonest type."""

from typing import Any

from ipocast.core.model import Frame, State
from ipocast.peak.rules import Rule


class Median(Rule):
    def points(self, state: State, examples: Frame) -> tuple[Any, Any, Any]:
        return state["peak_pct"], state["peak_day"], state["path_type"]


MODEL = Median
