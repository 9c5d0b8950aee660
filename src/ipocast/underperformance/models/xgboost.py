"""The paper's XGBoost."""

import json
from typing import Annotated, Any

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from ipocast.core.model import Array, Span, State
from ipocast.evaluation.calibration import logit
from ipocast.training.trees import Tree, flatten
from ipocast.underperformance.forests import Boosted, Share

# A few hundred deals cannot place a cut more finely, and each bin costs time.
BINS = 32


class XGBoost(Boosted):
    n_estimators: Annotated[PositiveInt, Span(50, 250)] = 100
    learning_rate: Annotated[PositiveFloat, Span(0.01, 0.1, log=True)] = 0.1
    max_depth: Annotated[PositiveInt, Span(2, 5)] = 5
    min_child_weight: Annotated[PositiveFloat, Span(1, 10, log=True)] = 2
    subsample: Annotated[Share, Span(0.5, 0.9)] = 0.8
    colsample_bytree: Annotated[Share, Span(0.2, 0.8)] = 0.6
    gamma: Annotated[NonNegativeFloat, Span(0, 2)] = 0.3
    reg_alpha: Annotated[NonNegativeFloat, Span(0, 1)] = 0.1
    reg_lambda: Annotated[NonNegativeFloat, Span(0, 20)] = 0
    scale_pos_weight: PositiveFloat = 1.0

    def learn(self, inputs: Array, labels: Array, seed: int) -> State:
        import xgboost

        settings, rate = self.own_settings(), labels.mean()
        rounds = settings.pop("n_estimators")
        settings |= {"objective": "binary:logistic", "base_score": rate, "max_bin": BINS}
        booster = xgboost.train(
            settings | {"seed": seed, "nthread": 1},
            xgboost.DMatrix(inputs, labels, nthread=1),
            rounds,
        )
        trees = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]
        return flatten([_tree(tree) for tree in trees["trees"]]) | {"start": float(logit(rate))}


def _tree(saved: dict[str, Any]) -> Tree:
    """XGBoost goes right from its threshold on, and keeps a leaf's value in the same place."""
    cuts = np.array(saved["split_conditions"], np.float32)
    left, right, feature = (
        np.array(saved[name]) for name in ("left_children", "right_children", "split_indices")
    )
    return Tree(left, right, feature, np.nextafter(cuts, -np.inf), cuts.astype(float))


MODEL = XGBoost
