"""What a model is: frozen settings that know how to fit and to predict."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ipocast.core.params import Strict

Array: TypeAlias = NDArray[Any]
Frame: TypeAlias = pd.DataFrame
# What fitting learns. Values are arrays, JSON values, XGBoost boosters or scikit-learn estimators.
State: TypeAlias = dict[str, Any]

# Column prefixes of an examples table.
FEATURE, CONTEXT, OUTCOME = "x_", "ctx_", "actual_"
# Outcomes that only help training, and are left out of reports.
AUXILIARY = "actual_aux_"


@dataclass(frozen=True)
class Span:
    """Marks a numeric setting as searched: `depth: Annotated[int, Span(2, 8)] = 4`."""

    low: float
    high: float
    log: bool = False


@dataclass(frozen=True)
class Choice:
    """Marks a setting as searched among a few values. The middle one is tried early."""

    values: tuple[str | float | bool | None, ...]


@dataclass(frozen=True)
class Validation:
    """Out-of-sample beliefs, with what was learnt in making them."""

    beliefs: Frame
    # Settings that validation decided, such as the number of epochs to refit for.
    settled: dict[str, Any] = field(default_factory=dict)
    curves: dict[str, list[float]] = field(default_factory=dict)


class Model(Strict):
    """A subclass's fields are its hyperparameters, and their defaults are its first trial.

    `predict` returns beliefs: a numeric table, indexed like the examples, whose columns the task
    defines and whose weighted mean over several models still makes sense.
    """

    baseline: ClassVar[bool] = False
    # False for a rule that must be scored exactly as stated.
    calibrated: ClassVar[bool] = True
    # True when `cross_validate` trains its folds together, and so wants them all in one call.
    stacked: ClassVar[bool] = False

    # When false, the model is never shown a market-context column.
    context: bool = True

    @abstractmethod
    def fit(self, train: Frame, seed: int) -> State: ...

    @abstractmethod
    def predict(self, state: State, examples: Frame) -> Frame: ...

    def cross_validate(self, parts: Sequence[tuple[Frame, Frame]], seed: int) -> Validation:
        """Fit on each (train, valid) pair, and predict its validation rows."""
        return Validation(
            pd.concat(self.predict(self.fit(train, seed), blind(valid)) for train, valid in parts)
        )

    def covers(self, examples: Frame) -> Array:
        """The rows that this model can be judged on. One that needs a rare input narrows it."""
        return np.ones(len(examples), dtype=bool)

    def visible(self, examples: Frame) -> Frame:
        return examples if self.context else examples.drop(columns=columns(examples, CONTEXT))


def nested(prefix: str, state: State) -> State:
    """A part's state, named so that it can lie in its owner's, which is one flat table."""
    return {prefix + name: value for name, value in state.items()}


def unnested(prefix: str, state: State) -> State:
    return {name.removeprefix(prefix): v for name, v in state.items() if name.startswith(prefix)}


def columns(examples: Frame, *prefixes: str) -> list[str]:
    return [name for name in examples.columns.tolist() if name.startswith(prefixes)]


def features(examples: Frame) -> list[str]:
    return columns(examples, FEATURE, CONTEXT)


def blind(examples: Frame) -> Frame:
    """The examples as they look on the day of the forecast."""
    later = columns(examples, OUTCOME, "known_at")
    return examples.drop(columns=later) if later else examples
