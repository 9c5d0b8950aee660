"""The MLflow store of a workspace."""

from pathlib import Path
from urllib.parse import unquote

import mlflow
from filelock import FileLock

from ipocast.core.errors import InputError
from ipocast.core.files import FORMAT, check_format, read_json, replacing, write_json
from ipocast.core.workspace import Workspace


class Store:
    """SQLite under `mlruns/`, with its artifacts beside it."""

    def __init__(self, workspace: Workspace, *, create: bool = False) -> None:
        self.folder = workspace.home / "mlruns"
        database, marker = self.folder / "mlflow.db", self.folder / "format.json"
        if not (create or database.exists()):
            raise InputError("no model has been trained in this workspace: run `dvc repro`")
        self.folder.mkdir(exist_ok=True)
        # Held by whatever writes, so that two commands at once add nothing twice.
        self.lock = FileLock(self.folder / "lock", is_singleton=True)
        if not database.exists():
            with self.lock:
                if not database.exists():
                    write_json(marker, FORMAT)
                    _create(database)
        check_format(read_json(marker) if marker.exists() else FORMAT, self.folder)
        self.uri = _uri(database)
        mlflow.set_tracking_uri(self.uri)
        mlflow.set_registry_uri(self.uri)
        self.client = mlflow.MlflowClient(self.uri, self.uri)

    def artifact_location(self, experiment: str) -> str:
        return f"workspace:/artifacts/{experiment}"


def _uri(database: Path) -> str:
    return f"sqlite:///{database.as_posix().replace('%', '%25').replace('?', '%3F')}"


def _create(database: Path) -> None:
    """Build the schema aside, since a migration that is killed halfway cannot be finished."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    with replacing(database) as draft:
        SqlAlchemyStore(_uri(draft), "workspace:/artifacts").engine.dispose()


def workspace_of(uri: str) -> Workspace | None:
    """The workspace in which a store lies, if it lies in one."""
    root = Path(unquote(uri.removeprefix("sqlite:///"))).resolve().parent.parent
    return (
        Workspace(root) if uri.startswith("sqlite:///") and (root / "dvc.yaml").exists() else None
    )
