"""A quantile forest: a listing's analogues are those that share its leaves."""

from typing import Annotated

import numpy as np
from pydantic import Field, PositiveInt
from scipy import sparse

from ipocast.core.model import Array, Span, State
from ipocast.peak.analogues import DRAWS, Analogues
from ipocast.training.trees import Tree, flatten, leaves


class Forest(Analogues):
    trees: PositiveInt = 200
    leaf: Annotated[PositiveInt, Span(5, 40, log=True)] = 12
    features: Annotated[float, Field(gt=0, le=1), Span(0.2, 0.9)] = 0.5

    def learn(self, inputs: Array, moves: Array, seed: int) -> State:
        from sklearn.ensemble import ExtraTreesRegressor

        forest = ExtraTreesRegressor(
            self.trees, min_samples_leaf=self.leaf, max_features=self.features, random_state=seed
        )
        nodes = flatten([Tree.of(tree) for tree in forest.fit(inputs, moves).estimators_])
        by_rise = moves[:, 0].argsort(kind="stable")
        return nodes | {
            "leaves": (forest.apply(inputs) + nodes["roots"])[by_rise].astype(np.int32),
            "rows": by_rise,
            "moves": moves[by_rise],
        }

    def draw(self, state: State, inputs: Array) -> tuple[Array, Array]:
        nodes = len(state["feature"])
        sizes = np.bincount(state["leaves"].ravel(), minlength=nodes)
        own = leaves(state, inputs)
        shared = _members(own, 1 / sizes[own], nodes) @ _members(state["leaves"], 1.0, nodes).T
        weights, moves = shared.toarray() / self.trees, state["moves"]
        by_fall = moves[:, 1].argsort(kind="stable")
        picks = _evenly(weights)
        # The falls keep their pairing with the rises, but take their own weighted quantiles.
        falls = moves[by_fall, 1][_evenly(weights[:, by_fall])]
        falls = np.take_along_axis(falls, moves[picks, 1].argsort().argsort(), axis=1)
        return state["rows"][picks], np.stack([moves[picks, 0], falls], axis=-1)


def _members(at: Array, weights: Array | float, nodes: int) -> sparse.csr_array:
    cells = np.broadcast_to(weights, at.shape).ravel(), at.ravel()
    return sparse.csr_array((*cells, np.arange(0, at.size + 1, at.shape[1])), (len(at), nodes))


def _evenly(weights: Array) -> Array:
    """The columns at evenly spaced steps of each row's running weight."""
    # Rounded, so that a step which falls on a boundary always goes the same way.
    return np.array([np.searchsorted(row, DRAWS) for row in weights.cumsum(axis=1).round(9)])


MODEL = Forest
