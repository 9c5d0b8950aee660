"""What a score is."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

from ipocast.core.model import Array, Frame

# Per-example quantities, such as errors. Metrics reduce them, so resampling rows is cheap.
Terms: TypeAlias = Mapping[str, Array]


@dataclass(frozen=True)
class Metric:
    name: str
    label: str
    # NaN where the metric is undefined.
    value: Callable[[Terms], float]
    better: Literal["higher", "lower"] | None = None
    # A headline metric is on the leaderboard, with an interval and paired tests.
    headline: bool = False
    # Each example's loss, for the paired test. Without one, the test is a paired bootstrap.
    loss: Callable[[Terms], Array] | None = None

    def cost(self, value: float) -> float:
        """The value turned so that lower is better, and undefined is worst."""
        if value != value:
            return float("inf")
        return -value if self.better == "higher" else value


def arrays(terms: Frame) -> dict[str, Array]:
    return {name: column.to_numpy() for name, column in terms.items()}
