"""A baseline: logistic regression on the deal's value alone."""

from pydantic import PositiveFloat

from ipocast.core.model import Frame
from ipocast.underperformance.features import SIZE
from ipocast.underperformance.models.logistic import Logistic


class Size(Logistic):
    penalty: PositiveFloat = 1

    def columns(self, train: Frame) -> list[str]:
        return [SIZE]


MODEL = Size
