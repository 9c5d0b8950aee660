"""Artifact paths that survive a move: `workspace:/x` is the folder `x` beside the database.

MLflow loads this through an entry point, so that its own commands and UI understand the scheme.
"""

from pathlib import Path
from urllib.parse import unquote, urlparse

from mlflow.store.artifact.local_artifact_repo import LocalArtifactRepository

SQLITE = "sqlite:///"


class WorkspaceArtifacts(LocalArtifactRepository):
    def __init__(
        self, artifact_uri: str, tracking_uri: str | None = None, registry_uri: str | None = None
    ) -> None:
        import mlflow

        store = tracking_uri or mlflow.get_tracking_uri()
        if not store.startswith(SQLITE):
            raise mlflow.MlflowException(
                f"set MLFLOW_TRACKING_URI to {SQLITE}PATH/mlruns/mlflow.db to open {artifact_uri}"
            )
        folder = Path(unquote(store.removeprefix(SQLITE))).resolve().parent
        place = folder / unquote(urlparse(artifact_uri).path).lstrip("/")
        super().__init__(place.as_uri(), tracking_uri, registry_uri)
