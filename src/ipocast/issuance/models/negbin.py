"""The negative-binomial regression, with the anchor's settings searched too."""

from typing import Annotated

from pydantic import NonNegativeFloat, PositiveFloat

from ipocast.core.model import Span
from ipocast.issuance.correction import Correction


class NegativeBinomial(Correction):
    half_life: Annotated[PositiveFloat, Span(1.5, 8, log=True)] = 3.5
    season_penalty: Annotated[PositiveFloat, Span(1, 20, log=True)] = 4.0
    spac_damping: Annotated[NonNegativeFloat, Span(0, 1.5)] = 1.3
    memory: Annotated[PositiveFloat, Span(3, 20, log=True)] = 8.0
    penalty: Annotated[PositiveFloat, Span(3, 200, log=True)] = 20.0


MODEL = NegativeBinomial
