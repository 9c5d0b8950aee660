"""The paper's Investor Preference Prediction Framework: F-beta for each attitude to risk."""

from typing import Any

import numpy as np
import pandas as pd

from ipocast.core.model import Array, Frame

# From averse, who wants every loser flagged, to tolerant, who wants no winner flagged.
RISKS = np.arange(11) / 10
DEFAULT_RISK = 0.5


def beta(risk: Any) -> Any:
    return 10.0 ** (1 - 2 * risk)


def f_beta(hits: Any, flagged: Any, fell: Any, risk: Any) -> Any:
    """From counts: of flagged deals that fell, of flagged deals, and of deals that fell."""
    weight = beta(risk) ** 2
    with np.errstate(invalid="ignore"):
        return (1 + weight) * hits / (weight * fell + flagged)


def thresholds(chances: Array, weights: Array) -> Array:
    """For each risk, the chance from which flagging gives the best expected F-beta.

    With calibrated chances it is that best F-beta over 1 + beta^2. This is
    far steadier than searching the outcomes for a cut, and it rises with the risk.
    """
    order = np.argsort(-chances, kind="stable")
    hits, flagged = (np.cumsum(part[order])[:, None] for part in (weights * chances, weights))
    cuts: Array = f_beta(hits, flagged, hits[-1], RISKS).max(axis=0) / (1 + beta(RISKS) ** 2)
    return cuts


def scores(precision: Frame, recall: Frame) -> Frame:
    """F-beta from tables with a row for each model and a column for each risk."""
    # A model that flags nothing has no precision, and finds nothing.
    return f_beta(precision * recall, recall, precision, RISKS).mask(recall == 0, 0.0)


def best_by_level(precision: Frame, recall: Frame) -> Frame:
    """The paper's Tables 17 and 18: each level's best model, and how robust it is."""
    best = scores(precision, recall).fillna(-1).idxmax().to_numpy()
    at = precision.index.get_indexer(best), np.arange(len(RISKS))
    own, found = precision.to_numpy()[at], recall.to_numpy()[at]
    score, mean = scores(precision, recall).to_numpy()[at], np.sqrt(own * found)
    table = {"model": best, "f_beta": score, "gap": abs(own - found), "geometric_mean": mean}
    return pd.DataFrame(table | {"robustness": robustness(precision, recall).to_numpy()[at]}, RISKS)


def robustness(precision: Frame, recall: Frame) -> Frame:
    return scores(precision, recall) / np.sqrt(precision * recall)


def picks(precision: Frame, recall: Frame) -> dict[str, str]:
    """For an unknown preference: the least product of ratios, and the least worst-case regret."""
    table = scores(precision, recall)
    costs = {
        "paper": robustness(precision, recall).prod(axis=1, skipna=False).dropna(),
        "regret": (table.max() - table).max(axis=1).dropna(),
    }
    return {rule: str(cost.idxmin()) for rule, cost in costs.items() if len(cost)}
