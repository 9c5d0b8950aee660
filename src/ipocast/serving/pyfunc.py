"""The registered model, as MLflow loads and serves it."""

import os
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import mlflow
from mlflow.pyfunc.model import PythonModel, PythonModelContext

from ipocast.core.errors import InputError
from ipocast.core.files import read_json
from ipocast.core.model import Frame
from ipocast.core.workspace import Workspace
from ipocast.market.market import Market
from ipocast.serving.bundle import Bundle
from ipocast.serving.cases import forecasts, in_rows
from ipocast.serving.ledger import Ledger
from ipocast.serving.predictor import Predictor
from ipocast.tracking.store import workspace_of

# `ipocast serve` names its workspace here. Live forecasts then go to that workspace's log.
WORKSPACE_VARIABLE = "IPOCAST_WORKSPACE"


class IpoModel(PythonModel):
    """Takes raw rows, and draws context from a market folder as `ipocast predict` does.

    The `market` parameter names the folder, or is "none". By default it is the market of the
    workspace that serves the model or holds its store, if that is at hand.
    """

    def load_context(self, context: PythonModelContext) -> None:
        folder = Path(context.artifacts["bundle"])
        self.predictor = Predictor(Bundle(folder), read_json(folder / "version.json"))
        served = os.environ.get(WORKSPACE_VARIABLE)
        workspace = Workspace(Path(served)) if served else workspace_of(mlflow.get_tracking_uri())
        self.ledger = Ledger(workspace.ledger) if served and workspace else None
        self.home: Path | None = None
        with suppress(InputError):
            if workspace:
                self.predictor.check_market(workspace.market)
                self.home = workspace.market

    def predict(
        self, context: PythonModelContext, model_input: Frame, params: dict[str, Any] | None = None
    ) -> Frame:
        options = dict(params or {})
        try:
            market = self._market(options.pop("market", ""))
            return answer(self.predictor, model_input, market, options, self.ledger)
        except InputError as error:
            # Only this kind of error reaches an HTTP client with its text, as a 400.
            raise mlflow.MlflowException.invalid_parameter_value(str(error)) from error

    def _market(self, name: str) -> Market | None:
        if name == "none" or not (folder := Path(name) if name else self.home):
            return None
        paths = [folder, *folder.iterdir()] if folder.is_dir() else []
        return _context(
            self.predictor, folder, max((p.stat().st_mtime_ns for p in paths), default=0)
        )


@lru_cache(maxsize=4)
def _context(predictor: Predictor, folder: Path, changed: int) -> Market | None:
    """A market, read again only when its files have changed."""
    return predictor.context(folder)


def answer(
    predictor: Predictor,
    rows: Frame,
    context: Market | None,
    options: Mapping[str, float],
    ledger: Ledger | None = None,
) -> Frame:
    """The forecast table, with dates as ISO text, as JSON carries them."""
    table = forecasts(in_rows(predictor, rows, "the request", context), options, ledger)
    table = table.astype(dict.fromkeys(table.select_dtypes("datetime").columns, "str"))
    # JSON has no NaN. A column that only some forecasts fill is null in the others.
    gaps = table.loc[:, table.isna().any()]
    return table.assign(**gaps.astype(object).where(gaps.notna(), None))
