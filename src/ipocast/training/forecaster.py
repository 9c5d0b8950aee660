"""Fitted models with their calibration: all that is needed to forecast."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import pandas as pd

from ipocast.core.files import read_json, write_json
from ipocast.core.model import Frame, State, blind
from ipocast.core.task import Task
from ipocast.training.blending import mix
from ipocast.training.plan import Plan
from ipocast.training.storage import load_state, save_state


def deputised(plan: Plan, beliefs: Mapping[str, Frame]) -> Frame:
    """The selected model's beliefs, with the columns that the plan gives to other models."""
    columns = {column: beliefs[deputy][column] for column, deputy in plan.deputies.items()}
    return beliefs[plan.selected].assign(**columns)


@dataclass(frozen=True)
class Forecaster:
    task: Task[Any]
    plan: Plan
    states: Mapping[str, State]
    calibrations: Mapping[str, dict[str, Any]]

    def beliefs(self, name: str, examples: Frame) -> Frame:
        """One model's calibrated beliefs."""
        examples = blind(examples)
        if weights := self.plan.blends.get(name):
            raw = mix({member: self.beliefs(member, examples) for member in weights}, weights)
        else:
            model = self.plan.recipes[name].build(self.task)
            raw = model.predict(self.states[name], model.visible(examples)).astype(float)
        return self.task.adjust(raw, examples, self.calibrations[name])

    def chosen(self, examples: Frame) -> pd.Series:
        """The model for each example: the selected one, unless its market context is lacking."""
        fresh = examples.get("has_context", pd.Series(True, examples.index))
        for member in self.plan.weights(self.plan.selected) if fresh.any() else ():
            fresh = fresh & self.plan.recipes[member].build(self.task).covers(examples)
        return fresh.map({True: self.plan.selected, False: self.plan.standalone})

    def served(self, examples: Frame) -> Frame:
        """The beliefs that a user gets, each from the model `chosen` for its example."""
        parts = []
        for name, rows in examples.groupby(self.chosen(examples)):
            beliefs = self.beliefs(name, rows)
            if name == self.plan.selected:
                others = {d: self.beliefs(d, rows) for d in set(self.plan.deputies.values())}
                beliefs = deputised(self.plan, {**others, name: beliefs})
            parts.append(beliefs)
        return pd.concat(parts).loc[examples.index]

    def save(self, folder: Path) -> None:
        write_json(folder / "plan.json", self.plan.model_dump(mode="json"))
        write_json(folder / "calibrations.json", self.calibrations, exact=True)
        for name, state in self.states.items():
            save_state(state, folder / "fits" / name)

    @classmethod
    def load(cls, task: Task[Any], folder: Path) -> Self:
        plan = Plan.model_validate(read_json(folder / "plan.json"))
        return cls(task, plan, _Fits(folder / "fits"), read_json(folder / "calibrations.json"))


class _Fits(dict[str, State]):
    """States read on first use, so that a forecast imports only the libraries it needs."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def __missing__(self, name: str) -> State:
        return self.setdefault(name, load_state(self.folder / name))
