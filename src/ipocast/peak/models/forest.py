"""A quantile forest: a listing's analogues are those that share its leaves."""

from typing import Annotated

import numpy as np
from pydantic import Field, PositiveInt

from ipocast.core.model import Array, Span, State
from ipocast.peak.analogues import DRAWS, Analogues
from ipocast.training.trees import MOST_ROWS, Tree, flatten, leaves

# Each leaf is stood for by this many of its members, evenly spread from a random start. That is
# unbiased, and a forecast's cost then does not grow with the number of training listings.
STANDING = 6


class Forest(Analogues):
    trees: PositiveInt = 200
    leaf: Annotated[PositiveInt, Span(5, 40, log=True)] = 12
    features: Annotated[float, Field(gt=0, le=1), Span(0.2, 0.9)] = 0.5

    def learn(self, inputs: Array, moves: Array, seed: int) -> State:
        from sklearn.ensemble import ExtraTreesRegressor

        forest = ExtraTreesRegressor(
            self.trees, min_samples_leaf=self.leaf, max_features=self.features, random_state=seed
        )
        if len(inputs) > MOST_ROWS:
            forest.set_params(bootstrap=True, max_samples=MOST_ROWS)
        state = flatten([Tree.of(tree) for tree in forest.fit(inputs, moves).estimators_])
        del state["value"]
        reached, is_leaf = forest.apply(inputs) + state["roots"], state["feature"] < 0
        sizes = np.bincount(reached.ravel(), minlength=len(is_leaf))[is_leaf, None]
        steps = (np.random.default_rng(seed).random(sizes.shape) + np.arange(STANDING)) / STANDING
        places = sizes.cumsum(axis=0) - sizes + (steps * sizes).astype(int)
        orders = moves.argsort(axis=0, kind="stable").T
        # For the rise and for the fall: the ranks of each leaf's standing members.
        ranks = [reached[o].ravel().argsort(kind="stable")[places] // self.trees for o in orders]
        return state | {
            "leaf": (is_leaf.cumsum() - 1).astype(np.int32),
            "ranks": np.array(ranks, np.int32),
            "orders": orders,
            "moves": moves,
        }

    def draw(self, state: State, inputs: Array) -> tuple[Array, Array]:
        own, moves = state["leaf"][leaves(state, inputs)], state["moves"]
        evenly = (DRAWS * self.trees * STANDING).astype(int)
        rows, by_fall = (
            order[np.sort(ranks[own].reshape(len(inputs), -1))[:, evenly]]
            for order, ranks in zip(state["orders"], state["ranks"], strict=True)
        )
        # The falls keep their pairing with the rises, but take their own quantiles.
        falls = np.take_along_axis(moves[by_fall, 1], moves[rows, 1].argsort().argsort(), axis=1)
        return rows, np.stack([moves[rows, 0], falls], axis=-1)


MODEL = Forest
