"""A model's track record: its holdout skill for each case of missing inputs and each deal size."""

from __future__ import annotations

from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from ipocast.core.metric import arrays
from ipocast.core.model import Frame
from ipocast.core.params import Strict
from ipocast.evaluation.sizes import UNKNOWN, size_bands, size_cuts
from ipocast.underperformance.features import sizes, value_units
from ipocast.underperformance.inputs import Inputs
from ipocast.underperformance.scores import METRICS

if TYPE_CHECKING:
    from ipocast.training.results import Results

AUC, BRIER_SKILL = (m for m in METRICS if m.name in ("roc_auc", "brier_skill"))
# With fewer deals, or fewer of either outcome, a score is mostly luck.
LEAST_DEALS, LEAST_ALIKE = 30, 5


class Skill(Strict):
    deals: int = 0
    auc: float | None = None
    brier_skill: float | None = None

    @classmethod
    def of(cls, terms: Frame) -> Self:
        deals, fell = len(terms), terms["fell"].sum()
        if deals < LEAST_DEALS or min(fell, deals - fell) < LEAST_ALIKE:
            return cls(deals=deals)
        values = arrays(terms)
        return cls(deals=deals, auc=AUC.value(values), brier_skill=BRIER_SKILL.value(values))

    def told(self, size: str) -> str:
        deals = f"deals of {'unknown size' if size == UNKNOWN else f'size {size}'}"
        if self.auc is None:
            return f"too few holdout {deals} to measure skill ({self.deals})"
        scores = f"AUC {self.auc:.2f} and Brier skill {self.brier_skill:z.2f}"
        return f"{scores} on {self.deals:,} holdout {deals}"


class Track(Strict):
    inputs: Inputs
    # The market's stated offer values over price times shares.
    unit: float
    cuts: list[float]
    # By model, case and deal size.
    skills: dict[str, dict[str, dict[str, Skill]]]

    @classmethod
    def before(cls, results: Results, past: Frame) -> Self:
        """What the deals before the holdout, with nothing hidden, say of a market's inputs."""
        return cls(
            inputs=Inputs.of(results.market, past),
            unit=float(np.nan_to_num(value_units(past).median(), nan=1)),
            cuts=size_cuts(past["deal_size"]),
            skills={},
        )

    def scored(self, results: Results, cases: pd.Series) -> Self:
        """With the skill on the holdout's rows, less those whose case is blank."""
        skills: dict[str, dict[str, dict[str, Skill]]] = {}
        bands = self.bands(results.judge.truth)
        for model, terms in results.terms.items():
            for (case, band), part in terms.groupby([cases, bands], observed=True):
                skills.setdefault(model, {}).setdefault(case, {})[band] = Skill.of(part)
        return self.model_copy(update={"skills": skills})

    def bands(self, examples: Frame) -> pd.Series:
        return size_bands(pd.Series(sizes(examples, self.unit), examples.index), self.cuts)

    def notes(self, model: str, examples: Frame, cases: pd.Series) -> list[str]:
        """What each deal lacked, and how this model did on holdout deals like it."""
        notes = []
        for blank, case, band in zip(examples["blank"], cases, self.bands(examples), strict=True):
            skill = self.skills.get(model, {}).get(case, {}).get(band, Skill())
            names = ", ".join(self.inputs.named(blank))
            notes.append(f"lacks {names}; " * bool(names) + f"{case}: {skill.told(band)}")
        return notes
