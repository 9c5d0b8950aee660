"""The blend: the mean of the beliefs of the better half of the models."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from ipocast.core.model import Array, Frame
from ipocast.evaluation.splits import purged
from ipocast.training.judging import Judge

# Equal shares, since weights fitted to a few hundred examples did worse out of fold.
MOST_MEMBERS = 5


def mix(beliefs: Mapping[str, Frame], weights: Mapping[str, float]) -> Frame:
    first = beliefs[next(iter(weights))]
    total = sum(
        weight * beliefs[name][first.columns].to_numpy() for name, weight in weights.items()
    )
    return pd.DataFrame(total, index=first.index, columns=first.columns)


@dataclass(frozen=True)
class Team:
    """The models that may be blended, with their out-of-fold beliefs and terms."""

    judge: Judge
    beliefs: Mapping[str, Frame]
    terms: Mapping[str, Frame]

    def weights(self, known: Array, size: int | None = None) -> dict[str, float]:
        """Equal shares for the models that did best on the `known` rows; for all, with none."""
        past = {name: own[own.index.isin(known)] for name, own in self.terms.items()}
        names, size = list(past), size or min(max(2, (len(past) + 1) // 2), MOST_MEMBERS)
        if len(past[names[0]]):
            names = sorted(names, key=lambda name: self.judge.cost(past[name]))[:size]
        return dict.fromkeys(sorted(names), 1 / len(names))

    def cross_fitted(self, size: int | None = None) -> Frame:
        """Out-of-fold beliefs, with each fold's members chosen on the other folds, purged."""
        examples = self.judge.examples
        others = (purged(examples, examples.loc[f.valid], later=True) for f in self.judge.folds)
        return pd.concat(
            mix(self.beliefs, self.weights(fold.train, size)).loc[fold.valid] for fold in others
        )
