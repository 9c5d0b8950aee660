"""Strict settings, read from YAML."""

from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError

from ipocast.core.errors import InputError


class Strict(BaseModel):
    """Frozen settings that reject unknown keys."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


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
