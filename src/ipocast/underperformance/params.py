"""The underperformance task's section of `params.yaml`."""

from typing import Literal, TypeAlias

from ipocast.core.params import TaskParams

Label: TypeAlias = Literal["last_close", "any_close"]


class UnderperformanceParams(TaskParams):
    # Which closes of the first month count. Without bars, `outcome_return` is the only one.
    label: Label = "last_close"
