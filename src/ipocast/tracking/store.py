"""The MLflow store of a workspace."""

import os
import re
from pathlib import Path
from urllib.parse import unquote

import mlflow
from filelock import FileLock

from ipocast.core.errors import InputError
from ipocast.core.files import FORMAT, check_format, read_json, replacing, write_json
from ipocast.core.workspace import Workspace
from ipocast.tracking.artifacts import SQLITE

SERVER = ("http://", "https://")


class Store:
    """SQLite under `mlruns/`, or the server that `MLFLOW_TRACKING_URI` names."""

    def __init__(self, workspace: Workspace, *, create: bool = False) -> None:
        self.folder, named = workspace.home / "mlruns", os.environ.get("MLFLOW_TRACKING_URI", "")
        if named and not named.startswith((SQLITE, *SERVER)):
            raise InputError("MLFLOW_TRACKING_URI must be unset, or an `mlflow server`'s address")
        self.remote = named.startswith(SERVER)
        if not (create or self.remote or (self.folder / "mlflow.db").exists()):
            raise InputError("no model has been trained in this workspace: run `dvc repro`")
        self.folder.mkdir(exist_ok=True)
        # Held by whatever writes, so that two commands at once add nothing twice.
        self.lock = FileLock(self.folder / "lock", is_singleton=True)
        self.uri = named if self.remote else self._local()
        mlflow.set_tracking_uri(self.uri)
        mlflow.set_registry_uri(self.uri)
        self.client = mlflow.MlflowClient(self.uri, self.uri)
        if self.remote:
            self._reach()

    @property
    def address(self) -> str:
        """The server's address, less any password in it."""
        return re.sub(r"//[^/]*@", "//", self.uri)

    def artifact_location(self, experiment: str) -> str | None:
        """A server keeps artifacts where it was told to."""
        return None if self.remote else f"workspace:/artifacts/{experiment}"

    def _local(self) -> str:
        database, marker = self.folder / "mlflow.db", self.folder / "format.json"
        if not database.exists():
            with self.lock:
                if not database.exists():
                    write_json(marker, FORMAT)
                    _create(database)
        check_format(read_json(marker) if marker.exists() else FORMAT, self.folder)
        return _uri(database)

    def _reach(self) -> None:
        # By default MLflow retries for minutes, and a retried request can add a run twice.
        os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
        os.environ.setdefault("MLFLOW_HTTP_REQUEST_TIMEOUT", "20")
        try:
            self.client.search_experiments(max_results=1)
        except mlflow.MlflowException as error:
            raise InputError(
                f"the MLflow server at {self.address} does not answer, or refuses the login. "
                "Finished work is kept, and the next `dvc repro` publishes it"
            ) from error


def _uri(database: Path) -> str:
    return f"{SQLITE}{database.as_posix().replace('%', '%25').replace('?', '%3F')}"


def _create(database: Path) -> None:
    """Build the schema aside, since a migration that is killed halfway cannot be finished."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    with replacing(database) as draft:
        SqlAlchemyStore(_uri(draft), "workspace:/artifacts").engine.dispose()


def workspace_of(uri: str) -> Workspace | None:
    """The workspace in which a store lies, if it lies in one."""
    root = Path(unquote(uri.removeprefix(SQLITE))).resolve().parent.parent
    return Workspace(root) if uri.startswith(SQLITE) and (root / "dvc.yaml").exists() else None
