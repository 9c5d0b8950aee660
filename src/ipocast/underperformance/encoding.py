"""Features as numbers: imputed, scaled and one-hot, by what the training rows alone say."""

from typing import Literal

import numpy as np
import pandas as pd

from ipocast.core.errors import InputError
from ipocast.core.model import FEATURE, Array, Frame, Model, State, features
from ipocast.training.scaling import fit_scaler, scaled
from ipocast.underperformance.features import PAPER, SIZE, sizes, value_units

KNOTS = np.linspace(0, 1, 65)
# A rarer category is treated like one never seen.
LEAST_MEMBERS = 5
MOST_CATEGORIES = 30


class Encoded(Model):
    # `paper` is the offer price and the prospectus columns, with nothing derived or declared.
    inputs_from: Literal["paper", "all"] = "all"
    # `rank` replaces a value by its normal score, which tames sizes and wild ratios.
    scaling: Literal["standard", "rank"] = "rank"

    def columns(self, train: Frame) -> list[str]:
        return PAPER if self.inputs_from == "paper" else features(train)

    def fit_encoder(self, train: Frame) -> State:
        """A column that is blank or constant in training is left out."""
        table = train[self.columns(train)]
        numbers = table.select_dtypes("number")
        values = numbers.to_numpy(float)
        varied = np.fmax.reduce(values) > np.fmin.reduce(values)
        state: State = {
            "value_unit": float(np.nan_to_num(value_units(train).median(), nan=1)),
            "numbers": list(numbers.columns[varied]),
            "categories": {
                name: common
                for name in table.columns.difference(numbers.columns)
                if (common := _common(table[name]))
            },
        }
        if self.scaling == "standard" and varied.any():
            return state | {"scaler": fit_scaler(values[:, varied])}
        return state | _fit_ranks(values[:, varied])


def encode(state: State, examples: Frame) -> Array:
    return one_hot(state, coded(state, examples))


def coded(state: State, examples: Frame) -> Array:
    """The scaled numbers, then each category's code. A blank number takes the training centre."""
    values = _numbers(examples.reindex(columns=state["numbers"]))
    if SIZE in state["numbers"]:
        values[:, state["numbers"].index(SIZE)] = sizes(examples, state["value_unit"])
    if "scaler" in state:
        values = scaled(values, state["scaler"])
    else:
        for column, knots, scores in zip(values.T, state["knots"], state["scores"], strict=True):
            column[:] = np.interp(column, knots, scores)
        values = np.where(np.isnan(values), state["scores"][:, len(KNOTS) // 2], values)
    codes = [
        pd.Index(levels).get_indexer(_labels(examples[name]))
        for name, levels in state["categories"].items()
    ]
    return np.column_stack([values, *codes])


def one_hot(state: State, table: Array) -> Array:
    """A blank or unseen category, whose code is -1, lights no column."""
    first = len(state["numbers"])
    lit = [
        table[:, [first + place]] == np.arange(len(levels))
        for place, levels in enumerate(state["categories"].values())
    ]
    return np.hstack([table[:, :first], *lit])


def _fit_ranks(values: Array) -> State:
    """Each column's quantiles, with their normal scores. Tied values share their middle rank."""
    from scipy.special import ndtri

    knots, ranks = np.zeros((2, values.shape[1], len(KNOTS)))
    for place, column in enumerate(values.T):
        known = np.sort(column[~np.isnan(column)])
        knots[place] = at = known[(KNOTS * (len(known) - 1)).round().astype(int)]
        twice = known.searchsorted(at) + known.searchsorted(at, "right") + 1
        ranks[place] = twice / (2 * len(known) + 2)
    return {"knots": knots, "scores": ndtri(ranks.clip(0.005, 0.995))}


def _common(labels: pd.Series) -> list[str]:
    counts = labels.value_counts().head(MOST_CATEGORIES)
    return sorted(counts.index[counts >= LEAST_MEMBERS])


def _labels(column: pd.Series) -> pd.Series:
    """A file whose few categories all look like numbers is read as numbers."""
    return column.map("{:.15g}".format) if column.dtype.kind == "f" else column


def _numbers(table: Frame) -> Array:
    for name in table.columns[table.dtypes != np.float64]:
        numbers = pd.to_numeric(table[name], errors="coerce")
        if len(text := table[name][numbers.isna()].dropna()):
            raise InputError(
                f"{name.removeprefix(FEATURE)} is a number in the market that the model learnt, "
                f"and here it is {text.iloc[0]!r}"
            )
        table[name] = numbers
    values: Array = table.to_numpy(float, copy=True)
    return values
