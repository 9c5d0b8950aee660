"""What SMOTE before the split does to pure noise.

Each sample has the paper's shape: 55 deals, 20 of which fell. Its features are random numbers, so
any skill is a leak. Run `python benchmarks/smote_leak.py`.
"""

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold

from ipocast.training.pool import settle
from ipocast.underperformance.beliefs import CHANCE
from ipocast.underperformance.classifier import oversample
from ipocast.underperformance.features import PAPER
from ipocast.underperformance.labels import BELOW
from ipocast.underperformance.models.extra_trees import ExtraTrees

HELD, FELL, FEATURES = 35, 20, 16


def ten_folds(table: np.ndarray, labels: np.ndarray, smote: bool, seed: int) -> dict[str, float]:
    model = ExtraTrees(n_estimators=100, scaling="standard", smote=smote)
    deals = pd.DataFrame(table, columns=PAPER[:FEATURES]).assign(**{BELOW: labels})
    folds = StratifiedKFold(10, shuffle=True, random_state=seed).split(table, labels)
    parts = [(deals.iloc[train], deals.iloc[valid]) for train, valid in folds]
    chances = model.cross_validate(parts, seed).beliefs[CHANCE].sort_index()
    return {"auc": roc_auc_score(labels, chances), "accuracy": ((chances > 0.5) == labels).mean()}


def compare(samples: int = 30) -> pd.DataFrame:
    """The mean scores of each order of steps, with their standard errors."""
    rows = []
    for seed in range(samples):
        table = np.random.default_rng(seed).standard_normal((HELD + FELL, FEATURES))
        labels = np.repeat([0, 1], [HELD, FELL])
        leaked = oversample(table, labels, FEATURES, seed)
        rows.append({"smote": "before the split"} | ten_folds(*leaked, False, seed))
        rows.append({"smote": "inside the folds"} | ten_folds(table, labels, True, seed))
    return pd.DataFrame(rows).groupby("smote").agg(["mean", "sem"])


if __name__ == "__main__":
    settle()
    print("Ten-fold scores of extra trees on simulated noise, where the true AUC is 0.5:")
    print(compare().round(3))
