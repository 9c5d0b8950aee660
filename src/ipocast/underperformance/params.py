"""The underperformance task's section of `params.yaml`."""

from typing import Literal, TypeAlias

from pydantic import NonNegativeInt

from ipocast.core.params import TaskParams

Label: TypeAlias = Literal["last_close", "any_close"]


class UnderperformanceParams(TaskParams):
    # Which closes of the first month count. Without bars, `outcome_return` is the only one.
    label: Label = "last_close"
    # A forecast before pricing reads the market as it stood this long before the usual `as_of`.
    pricing_lead_days: NonNegativeInt = 14
