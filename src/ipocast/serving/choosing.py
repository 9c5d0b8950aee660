"""Which registered version a command means."""

from dataclasses import replace
from pathlib import Path

from ipocast.core.catalog import check_task
from ipocast.core.errors import InputError
from ipocast.core.workspace import Workspace
from ipocast.market.config import read_config
from ipocast.serving.bundle import Bundle
from ipocast.serving.predictor import Predictor
from ipocast.tracking.registry import CHALLENGER, CHAMPION, Registry, registries
from ipocast.tracking.store import Store


def registered(workspace: Workspace, market: Path | None = None) -> dict[str, Registry]:
    """By task, the models of the given market if it has any, else those of the workspace's."""
    known = registries(Store(workspace))
    for folder in (market, workspace.source, workspace.raw):
        if folder and folder.is_dir():
            name = read_config(folder).name
            if found := {task: known[own, task] for own, task in known if own == name}:
                return found
            if folder == workspace.source:
                break
    raise InputError("no model is registered for this workspace's market: run `dvc repro`")


def registry_for(workspace: Workspace, task: str, market: Path | None = None) -> Registry:
    check_task(task)
    if registry := registered(workspace, market).get(task):
        return registry
    raise InputError(f"no {task} model is registered: `dvc repro` trains one, or says why not")


def version_for(registry: Registry, alias: str | None = None, number: int | None = None) -> int:
    """The version asked for; or the champion; or, while there is none, the challenger."""
    if alias and number is not None:
        raise InputError("give --alias or --version, not both")
    if number is not None:
        return number
    aliases = registry.aliases
    if not alias and CHAMPION not in aliases and CHALLENGER in aliases:
        alias = CHALLENGER
    if (alias := alias or CHAMPION) not in aliases:
        raise InputError(f"{registry.name} has no alias {alias}; `ipocast models` lists them")
    return aliases[alias]


def predictor_for(registry: Registry, number: int) -> Predictor:
    return Predictor(Bundle(registry.folder(number) / "artifacts" / "bundle"), number)


def choose(
    workspace: Workspace,
    task: str,
    market: Path | None = None,
    alias: str | None = None,
    number: int | None = None,
) -> Predictor:
    """The model that a command should use."""
    registry = registry_for(workspace, task, market)
    predictor = predictor_for(registry, version_for(registry, alias, number))
    if number is not None:
        return predictor
    standing = (
        CHAMPION if CHAMPION in registry.aliases else f"{CHALLENGER}, as there is no champion yet"
    )
    return replace(predictor, standing=f"the {alias or standing}")
