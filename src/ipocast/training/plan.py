"""Every choice that cross-validation made."""

from typing import Any

from ipocast.core.model import Model
from ipocast.core.params import Strict
from ipocast.core.task import Task

BLEND = "blend"
NO_CONTEXT = "_no_context"


class Recipe(Strict):
    kind: str
    settings: dict[str, Any]
    seed: int

    def build(self, task: Task[Any]) -> Model:
        return task.model(self.kind, self.settings)


class Plan(Strict):
    recipes: dict[str, Recipe]
    # The weight of each member of each blend.
    blends: dict[str, dict[str, float]]
    selected: str
    # What stands in for the selected model when there is no fresh market context.
    standalone: str
    # The baseline that was best in cross-validation.
    baseline: str
    # Belief columns that the selected model takes from another.
    deputies: dict[str, str]

    @property
    def shown(self) -> list[str]:
        """The models on the leaderboard: all but the members of the context-free blend."""
        names = [*self.recipes, *self.blends]
        return [n for n in names if n == self.standalone or not n.endswith(NO_CONTEXT)]

    @property
    def registered(self) -> list[str]:
        """The models that a registered version can forecast with."""
        return list(dict.fromkeys([self.selected, self.standalone, self.baseline]))

    def weights(self, name: str) -> dict[str, float]:
        """A blend's members; any other model is its own."""
        return self.blends.get(name, {name: 1.0})

    def members(self, *names: str) -> list[str]:
        """The recipes that must be fitted for these models to forecast."""
        wanted = {*names, *(self.deputies.values() if self.selected in names else ())}
        needed = {member for name in wanted for member in self.weights(name)}
        return [name for name in self.recipes if name in needed]
