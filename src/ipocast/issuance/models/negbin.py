"""The negative-binomial regression, with the anchor's settings searched too."""

from typing import Annotated

from pydantic import NonNegativeFloat, PositiveFloat

from ipocast.core.model import Span
from ipocast.issuance.correction import Correction


class NegativeBinomial(Correction):
    half_life: Annotated[PositiveFloat, Span(2, 10, log=True)] = 5.0
    season_penalty: Annotated[PositiveFloat, Span(1, 20, log=True)] = 6.0
    spac_damping: Annotated[NonNegativeFloat, Span(0, 2)] = 1.4
    memory: Annotated[PositiveFloat, Span(3, 20, log=True)] = 6.0
    penalty: Annotated[PositiveFloat, Span(3, 200, log=True)] = 20.0


MODEL = NegativeBinomial
