"""Strict settings, read from YAML."""

from pathlib import Path
from typing import Any, Literal, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, Field, PositiveInt, ValidationError

from ipocast.core.errors import InputError


class Strict(BaseModel):
    """Frozen settings that reject unknown keys."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Entry(BaseModel):
    """A line under `models`. Its other keys are the model's settings, and are not searched."""

    model_config = ConfigDict(extra="allow", frozen=True)

    trials: PositiveInt = 1

    @property
    def pinned(self) -> dict[str, Any]:
        return dict(self.model_extra or {})


class Folds(Strict):
    scheme: Literal["forward", "blocked"] = "forward"
    count: int = Field(default=5, ge=2)


class Search(Strict):
    sampler: Literal["tpe", "random"] = "tpe"
    # Trials asked for at once. It shapes the result, so it is not the number of workers.
    batch: PositiveInt = 4
    prune: bool = True


class Explain(Strict):
    models: Literal["selected", "all"] = "selected"
    rows: PositiveInt = 60
    permutations: PositiveInt = 8


class TaskParams(Strict):
    """The parameters that every task has."""

    seed: int = Field(0, ge=0, lt=2**31)
    folds: Folds = Folds()
    search: Search = Search()
    refit_weeks: PositiveInt = 26
    resamples: int = Field(1000, ge=100)
    explain: Explain = Explain()
    blend: bool = True
    models: dict[str, Entry] = Field(min_length=1)
    # Other moments at which the task's question is asked, each with its own models.
    moments: dict[str, dict[str, Entry]] = {}


S = TypeVar("S", bound=BaseModel)


def read_yaml(path: Path) -> Any:
    try:
        return yaml.safe_load(path.read_bytes()) or {}
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{path}: not valid YAML: {' '.join(str(error).split())}") from error


def validate(kind: type[S], values: Any, file: object, *within: str) -> S:
    """Build settings, naming the file and the key of each fault."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        faults = (
            ".".join(map(str, (*within, *fault["loc"])))
            + ": "
            + ("unknown key" if fault["type"] == "extra_forbidden" else fault["msg"])
            for fault in error.errors()
        )
        raise InputError(f"{file}: {'; '.join(faults)}") from error
