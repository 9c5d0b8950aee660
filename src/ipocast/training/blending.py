"""A weighted mean of several models' beliefs."""

from collections import Counter
from collections.abc import Mapping

import pandas as pd

from ipocast.core.model import Array, Frame
from ipocast.training.judging import Judge

# The best few always take part, which steadies weights that are fitted on little.
FOUNDERS = 3
ROUNDS = 5


def mix(beliefs: Mapping[str, Frame], weights: Mapping[str, float]) -> Frame:
    first = beliefs[next(iter(weights))]
    total = sum(
        weight * beliefs[name][first.columns].to_numpy() for name, weight in weights.items()
    )
    return pd.DataFrame(total, index=first.index, columns=first.columns)


def fit_weights(judge: Judge, beliefs: Mapping[str, Frame], known: Array) -> dict[str, float]:
    """Greedy ensemble selection (Caruana and others, 2004) on the rows that are `known`."""
    truth = judge.truth[judge.truth.index.isin(known)]
    if truth.empty:
        return _shares(list(beliefs))
    past = {name: frame.loc[truth.index] for name, frame in beliefs.items()}

    def cost(team: list[str]) -> float:
        return judge.cost(judge.task.terms(mix(past, _shares(team)), truth))

    team = sorted(past, key=lambda name: cost([name]))[:FOUNDERS]
    for _ in range(ROUNDS):
        team.append(min(past, key=lambda name: cost([*team, name])))
    return _shares(team)


def cross_fitted(judge: Judge, beliefs: Mapping[str, Frame]) -> Frame:
    """The blend's out-of-fold beliefs: each fold's weights come from its own training part."""
    return pd.concat(
        mix(beliefs, fit_weights(judge, beliefs, fold.train)).loc[fold.valid]
        for fold in judge.folds
    )


def _shares(team: list[str]) -> dict[str, float]:
    return {name: seats / len(team) for name, seats in sorted(Counter(team).items())}
