"""What evaluation found, as a task's figures and studies read it."""

from dataclasses import dataclass
from typing import Any

from ipocast.core.model import Frame
from ipocast.market.config import MarketConfig
from ipocast.training.forecaster import Forecaster
from ipocast.training.judging import Judge
from ipocast.training.lab import Lab
from ipocast.training.plan import Plan


@dataclass(frozen=True)
class Results:
    market: MarketConfig
    plan: Plan
    # All labelled examples, with workers to fit more models on them. `holdout` marks the holdout.
    lab: Lab
    # The holdout's steps. `judge.truth` is the holdout, with outcomes and naive forecasts.
    judge: Judge
    # Each shown model's calibrated beliefs on the holdout, and its terms there.
    beliefs: dict[str, Frame]
    terms: dict[str, Frame]
    # Each model's calibrated out-of-fold beliefs, on development rows.
    out_of_fold: dict[str, Frame]
    # The scorecard (see `evaluation/scorecard.py`), with cross-validation's scores under "cv".
    scores: dict[str, Any]
    # Refitted on all the examples.
    forecaster: Forecaster
