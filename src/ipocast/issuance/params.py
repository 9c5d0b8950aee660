"""The issuance task's section of `params.yaml`."""

from typing import Annotated

from pydantic import Field, PositiveInt

from ipocast.core.params import TaskParams
from ipocast.issuance.mood import MOOD_WEEKS

Lookback = Annotated[int, Field(ge=1, le=MOOD_WEEKS)]


class IssuanceParams(TaskParams):
    # Seeds for each side of the music ablation, for a model that draws random numbers.
    ablation_seeds: PositiveInt = 3
    # The holdout's first weeks are also scored alone. On `us`, 43 are the paper's test period.
    first_weeks: PositiveInt = 43
