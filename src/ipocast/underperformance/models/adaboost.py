"""The paper's AdaBoost, by SAMME: scikit-learn no longer has SAMME.R.

It makes scikit-learn's Gini stumps, but sorts each column once instead of in every round.
"""

from typing import Annotated

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from ipocast.core.model import Array, Span, State
from ipocast.training.trees import Tree, flatten
from ipocast.underperformance.forests import Boosted

TINY = 1e-12


class AdaBoost(Boosted):
    n_estimators: Annotated[PositiveInt, Span(30, 200, log=True)] = 200
    learning_rate: Annotated[PositiveFloat, Span(0.1, 1, log=True)] = 1.0

    def learn(self, inputs: Array, labels: Array, seed: int) -> State:
        columns, signs = inputs.T.astype(np.float32).astype(float), 2.0 * labels - 1
        order = columns.argsort(kind="stable")
        ordered = np.take_along_axis(columns, order, axis=1)
        cuttable = ordered[:, :-1] < ordered[:, 1:]
        weights, stumps, total = np.full(len(labels), 1 / len(labels)), [], 0.0
        for _ in range(self.n_estimators):
            column, place, sides = _best_cut(weights[order], (weights * signs)[order], cuttable)
            cut = ordered[column, place : place + 2].mean()
            wrong = np.where(columns[column] > cut, sides[1], sides[0]) != signs
            if (error := weights @ wrong) >= 0.5 - TINY:
                break
            vote = self.learning_rate * np.log((1 - error) / error) if error else 1.0
            nodes = [1, -1, -1], [2, -1, -1], [column] * 3, [cut] * 3, [0, *(vote * sides)]
            stumps.append(Tree(*map(np.array, nodes)))
            total += vote
            if not error:
                break
            weights = weights * np.exp(-vote * ~wrong)
            weights /= weights.sum()
        if not stumps:
            return {"rate": float(labels.mean())}
        state = flatten(stumps)
        return state | {"value": 2 * state["value"] / total, "start": 0.0}


def _best_cut(weights: Array, signed: Array, cuttable: Array) -> tuple[int, int, Array]:
    """The column and place with the least Gini impurity, and the sign that each side votes."""
    share, left = (values.cumsum(axis=1)[:, :-1] for values in (weights, signed))
    right = signed[0].sum() - left
    purity = left**2 / (share + TINY) + right**2 / (1 - share + TINY)
    column, place = divmod(int((purity * cuttable - ~cuttable).argmax()), purity.shape[1])
    return column, place, np.where([left[column, place] > 0, right[column, place] > 0], 1.0, -1.0)


MODEL = AdaBoost
