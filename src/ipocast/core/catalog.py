"""The tasks that this installation has."""

from __future__ import annotations

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ipocast.core.errors import InputError
from ipocast.core.params import validate

if TYPE_CHECKING:
    from ipocast.core.task import Task

PACKAGE = Path(__file__).parents[1]
# A task is a package with a `task.py` that defines `TASK`, and a `presets` folder.
TASKS = tuple(sorted(path.parent.name for path in PACKAGE.glob("*/presets")))


def check_task(name: str) -> str:
    if name not in TASKS:
        raise InputError(f"unknown task {name!r}: the tasks are {', '.join(TASKS)}")
    return name


def task_type(name: str, moment: str = "") -> type[Task[Any]]:
    if moment and not (moment.isidentifier() and (PACKAGE / name / moment / "task.py").is_file()):
        raise InputError(f"params.yaml: {name}.moments.{moment}: unknown moment")
    parts = filter(None, ("ipocast", check_task(name), moment, "task"))
    kind: type[Task[Any]] = import_module(".".join(parts)).TASK
    return kind


def load_task(name: str, params: Any, moment: str = "") -> Task[Any]:
    kind = task_type(name, moment)
    return kind(validate(kind.params_type, params, "params.yaml", name))
