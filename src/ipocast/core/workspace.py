"""A workspace: a folder with `dvc.yaml` and `params.yaml`, and where things lie in it."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from pydantic import ConfigDict, PositiveInt

from ipocast.core.catalog import TASKS, check_task
from ipocast.core.errors import InputError
from ipocast.core.files import FORMAT, check_format
from ipocast.core.params import Strict, read_yaml, validate

DEMO, LLM = "demo", "llm"


class Params(Strict):
    """The top level of `params.yaml`, less the tasks' and the LLM benchmark's sections."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    format: int = FORMAT
    market: str
    tasks: list[str]
    workers: PositiveInt | None = None
    scheduler: str | None = None


@dataclass(frozen=True)
class Workspace:
    root: Path

    @classmethod
    def find(cls) -> Self:
        for folder in (Path.cwd(), *Path.cwd().parents):
            if (folder / "dvc.yaml").exists() and (folder / "params.yaml").exists():
                return cls(folder)
        raise InputError(f"{Path.cwd()} is not in a workspace: make one with `ipocast init DIR`")

    @property
    def home(self) -> Path:
        """The workspace proper, when this is the copy in which DVC runs an experiment."""
        return Path(os.environ.get("DVC_ROOT", self.root))

    @cached_property
    def sections(self) -> dict[str, Any]:
        values = read_yaml(self.root / "params.yaml")
        if not isinstance(values, dict):
            raise InputError("params.yaml: expected lines of `key: value`")
        check_format(values.get("format", FORMAT), "params.yaml")
        return values

    @cached_property
    def params(self) -> Params:
        top = {key: value for key, value in self.sections.items() if key not in (*TASKS, LLM)}
        params = validate(Params, top, "params.yaml")
        for task in params.tasks:
            if check_task(task) not in self.sections:
                raise InputError(f"params.yaml: tasks names {task}, which has no section")
        return params

    @property
    def source(self) -> Path | None:
        """The user's market folder, or None for the simulated market."""
        market = self.params.market
        return None if market == DEMO else self.home / Path(market).expanduser()

    @property
    def market(self) -> Path:
        """The folder that forecasts read by default."""
        return self.source or self.raw

    @property
    def raw(self) -> Path:
        return self.root / "data" / "raw"

    @property
    def ledger(self) -> Path:
        return self.home / "forecasts.db"

    def fingerprint(self, name: str) -> Path:
        return self.root / "data" / "fingerprints" / name

    def processed(self, task: str) -> Path:
        return self.root / "data" / "processed" / task

    def models(self, task: str) -> Path:
        return self.root / "models" / task

    def reports(self, task: str = "") -> Path:
        return self.root / "reports" / task

    def moments(self, task: str) -> list[str]:
        """The paths of the task's moments that have been trained."""
        trained = sorted(self.models(f"moments/{task}").glob("*/final"))
        return [f"moments/{task}/{folder.parent.name}" for folder in trained]
