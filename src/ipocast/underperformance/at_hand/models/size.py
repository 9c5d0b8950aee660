"""A baseline: the deal's value alone, as far as each case knows it."""

from typing import ClassVar

from ipocast.core.model import Model
from ipocast.underperformance.at_hand.by_case import ByCase
from ipocast.underperformance.models.size import Size


class SizeByCase(ByCase):
    baseline: ClassVar[bool] = True

    context: bool = False

    def member(self) -> Model:
        return Size()


MODEL = SizeByCase
