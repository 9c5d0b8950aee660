"""Fitted trees as plain arrays, so that a forecast need not import the library that grew them."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from ipocast.core.model import Array, State

# Paths followed at once: few enough to stay in the processor's cache.
PATHS = 40_000
# A forest's tree sees at most this many rows. Beyond it, trees cost more and only grow more alike.
MOST_ROWS = 8_000


class Tree(NamedTuple):
    """A value for each node. A row goes right when above the threshold. A leaf's left is -1."""

    left: Array
    right: Array
    feature: Array
    threshold: Array
    value: Array

    @classmethod
    def of(cls, estimator: Any) -> Self:
        """A scikit-learn tree. A classifier's value is the share of its last class."""
        t = estimator.tree_
        return cls(t.children_left, t.children_right, t.feature, t.threshold, t.value[:, 0, -1])


def flatten(trees: Sequence[Tree]) -> State:
    sizes = [len(tree.left) for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])
    left, right, feature, threshold, value = map(np.concatenate, zip(*trees, strict=True))
    children = np.column_stack([left, right]) + np.repeat(roots, sizes)[:, None]
    return {
        "roots": roots,
        "children": children.astype(np.int32),
        "feature": np.where(left < 0, -1, feature).astype(np.int32),
        "threshold": threshold,
        "value": value,
    }


def leaves(state: State, inputs: Array) -> Array:
    """The leaf [n, trees] that each row reaches. Inputs are compared in single precision."""
    values, roots = inputs.astype(np.float32).ravel(), state["roots"]
    children, reached = state["children"].ravel(), np.repeat(roots, len(inputs))
    for first in range(0, len(reached), PATHS):
        path = np.arange(first, min(first + PATHS, len(reached)))
        at, row = reached[path], path % len(inputs) * inputs.shape[1]
        while len(path):
            feature = state["feature"].take(at)
            if feature.min() < 0:
                reached[path] = at
                inner = np.flatnonzero(feature >= 0)
                path, at, row, feature = (a.take(inner) for a in (path, at, row, feature))
            right = values.take(row + feature) > state["threshold"].take(at)
            at = children.take(2 * at + right)
    return np.ascontiguousarray(reached.reshape(len(roots), -1).T)


def total(state: State, inputs: Array) -> Array:
    """The sum of the trees' values for each row."""
    sums: Array = state["value"][leaves(state, inputs)].sum(axis=1)
    return sums
