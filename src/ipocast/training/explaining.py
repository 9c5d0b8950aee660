"""SHAP values for any model, over inputs as a user would name them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ipocast.core.model import Array, Frame, blind
from ipocast.training.forecaster import Forecaster

# Rows forecast in one call, which bounds memory.
CHUNK = 8_000


@dataclass(frozen=True)
class Attribution:
    """For each example, `base` plus its row of `values` is the `forecast`."""

    values: Frame
    base: pd.Series
    forecast: pd.Series


def shapley(
    predict: Callable[[Frame], Array],
    examples: Frame,
    background: Frame,
    inputs: Mapping[str, Sequence[str]],
    permutations: int,
    seed: int,
) -> Attribution:
    """Interventional SHAP values by permutation sampling.

    Each permutation walks from a background row to the example one input at a time, and again in
    the reverse order. `shap.PermutationExplainer` estimates the same values, but calls the model
    for each row and walk, and compiles for seven seconds first.
    """
    random, size = np.random.default_rng(seed), len(inputs)
    ranks = random.permuted(np.tile(np.arange(size), (len(examples), permutations, 1)), axis=-1)
    ranks = np.concatenate([ranks, size - 1 - ranks], axis=1)
    # Every example starts from the same background rows, so all share one base value.
    starts = np.tile(np.resize(random.permutation(len(background)), permutations), 2)
    both = pd.concat([examples, background[examples.columns]], ignore_index=True)
    own, walk, step = np.indices((len(examples), 2 * permutations, size + 1)).reshape(3, -1)
    grouped = {name for names in inputs.values() for name in names}
    fixed = both[[name for name in both if name not in grouped]]

    def hybrids(at: slice) -> Frame:
        arrived = ranks[own[at], walk[at]] < step[at, None]
        source = np.where(arrived, own[at, None], len(examples) + starts[walk[at], None])
        parts = [both[list(names)].take(source[:, i]) for i, names in enumerate(inputs.values())]
        parts = [part.reset_index(drop=True) for part in (*parts, fixed.take(own[at]))]
        return pd.concat(parts, axis=1)[both.columns]

    chunks = (slice(first, first + CHUNK) for first in range(0, len(own), CHUNK))
    path = np.concatenate([predict(hybrids(at)) for at in chunks]).reshape(
        len(examples), -1, size + 1
    )
    values = np.take_along_axis(np.diff(path), ranks, axis=-1).mean(axis=1)
    return Attribution(
        values=pd.DataFrame(values, examples.index, list(inputs)),
        base=pd.Series(path[:, :, 0].mean(axis=1), examples.index),
        forecast=pd.Series(path[:, 0, -1], examples.index),
    )


def spread(rows: Frame, count: int) -> Frame:
    """Evenly spaced rows, ending with the last."""
    return rows.iloc[np.unique(np.linspace(len(rows) - 1, 0, count).astype(int))]


@dataclass(frozen=True)
class Attributions:
    """Explains a forecaster's models against a background of the examples they learnt from."""

    forecaster: Forecaster
    background: Frame

    @property
    def sample(self) -> Frame:
        """Examples to explain, spread evenly over the holdout's period."""
        recent = self.background[self.background["holdout"] & self.background.get("primary", True)]
        return spread(recent, self.forecaster.task.params.explain.rows)

    def of(
        self,
        model: str,
        examples: Frame,
        inputs: Mapping[str, Sequence[str]] | None = None,
        permutations: int | None = None,
    ) -> Attribution:
        task = self.forecaster.task

        def predict(rows: Frame) -> Array:
            beliefs = self.forecaster.beliefs(model, rows)
            values: Array = beliefs[task.explained].to_numpy()
            return values

        return shapley(
            predict,
            blind(examples),
            self.background,
            inputs or task.inputs(examples),
            permutations or task.params.explain.permutations,
            task.params.seed,
        )
