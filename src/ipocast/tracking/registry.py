"""Registered models, their versions and their aliases."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mlflow.entities.model_registry import ModelVersion, RegisteredModel
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from ipocast.core.errors import InputError
from ipocast.tracking.runs import KEY
from ipocast.tracking.store import Store

CHALLENGER, CHAMPION = "challenger", "champion"
STAMPED = "ipocast.stamped"


@dataclass(frozen=True)
class Registry:
    """One registered model, named `MARKET-TASK`."""

    store: Store
    name: str

    @property
    def entry(self) -> RegisteredModel | None:
        found = self.store.client.search_registered_models(f"name = '{self.name}'")
        return self.store.client.get_registered_model(self.name) if found else None

    @property
    def aliases(self) -> dict[str, int]:
        entry = self.entry
        return {alias: int(number) for alias, number in entry.aliases.items()} if entry else {}

    def versions(self, condition: str = "") -> list[ModelVersion]:
        found = self.store.client.search_model_versions(f"name = '{self.name}'{condition}")
        return sorted(found, key=lambda version: int(version.version))

    def version(self, number: int) -> ModelVersion:
        versions = {int(version.version): version for version in self.versions()}
        if number not in versions:
            has = ", ".join(map(str, versions))
            raise InputError(f"{self.name} has no version {number}: its versions are {has}")
        return versions[number]

    def find(self, key: str) -> int | None:
        found = self.versions(f" and tags.`{KEY}` = '{key}'")
        return int(found[0].version) if found else None

    def register(
        self, run: str, key: str, folder: Path, scores: Mapping[str, Any], card: str
    ) -> int:
        """Add a version. Its files go first, so a version that exists is always whole."""
        client, simulated = self.store.client, scores["market"]["simulated"]
        if not self.entry:
            tags = {"market": scores["market"]["name"], "task": scores["task"]}
            about = scores["question"] + " Trained on simulated data." * simulated
            client.create_registered_model(self.name, tags, about)
        if (info := client.get_run(run).info).lifecycle_stage != "active":
            client.restore_run(run)
        client.log_artifacts(run, str(folder), "model")
        tags = {
            KEY: key,
            "model": scores["plan"]["selected"],
            "selection": scores["metrics"][0]["name"],
            "data": "simulated" if simulated else "real",
            "trained_through": scores["spans"]["all"]["last"],
        }
        source = f"{info.artifact_uri}/model"
        return int(client.create_model_version(self.name, source, run, tags, None, card).version)

    def stamp(self, number: int) -> None:
        """Tell a version's files their number, which is known only once they are registered."""
        version, client = self.version(number), self.store.client
        if STAMPED not in version.tags:
            client.log_text(str(version.run_id), str(number), "model/artifacts/bundle/version.json")
            client.set_model_version_tag(self.name, str(number), STAMPED, "true")

    def point(self, alias: str, number: int | None) -> None:
        if self.aliases.get(alias) == number:
            return
        if number is None:
            self.store.client.delete_registered_model_alias(self.name, alias)
        else:
            self.store.client.set_registered_model_alias(self.name, alias, str(number))

    def folder(self, number: int) -> Path:
        """A version's files, on this machine."""
        version = self.version(number)
        repository = get_artifact_repository(str(version.source), self.store.uri)
        if not self.store.remote:
            return Path(repository.download_artifacts(""))
        # A version never changes, so a server's is fetched once.
        copy = self.store.folder / "downloads" / f"{version.run_id}-{number}"
        with self.store.lock:
            if not copy.exists():
                copy.parent.mkdir(exist_ok=True)
                with TemporaryDirectory(dir=copy.parent) as scratch:
                    (draft := Path(scratch) / "model").mkdir()
                    Path(repository.download_artifacts("", str(draft))).rename(copy)
        return copy


def registries(store: Store) -> dict[tuple[str, str], Registry]:
    """Each model that ipocast registered, by market and task."""
    return {
        (entry.tags["market"], entry.tags["task"]): Registry(store, entry.name)
        for entry in store.client.search_registered_models(max_results=1000)
        if {"market", "task"} <= set(entry.tags)
    }


def inventory(store: Store) -> list[dict[str, Any]]:
    """Every version, with its aliases and its run's holdout scores."""
    rows = []
    for (_, task), registry in registries(store).items():
        aliases = registry.aliases
        for version in registry.versions():
            metrics = store.client.get_run(str(version.run_id)).data.metrics
            rows.append(
                {
                    "task": task,
                    "name": registry.name,
                    "version": int(version.version),
                    "aliases": sorted(a for a, n in aliases.items() if n == int(version.version)),
                    "model": version.tags.get("model"),
                    "metrics": {n: v for n, v in metrics.items() if not n.startswith("fold_")},
                    "selection": version.tags.get("selection"),
                    "simulated": version.tags.get("data") == "simulated",
                    "trained_through": version.tags.get("trained_through"),
                }
            )
    return rows
