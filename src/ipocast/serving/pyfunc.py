"""The registered model, as MLflow loads and serves it."""

import os
import re
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from importlib.metadata import requires, version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import mlflow
from mlflow.models import ModelSignature
from mlflow.pyfunc.model import PythonModel, PythonModelContext
from mlflow.types import ColSpec, DataType, ParamSchema, ParamSpec, Schema

from ipocast.core.catalog import PACKAGE
from ipocast.core.errors import InputError
from ipocast.core.files import read_json
from ipocast.core.model import Frame
from ipocast.market.market import Market
from ipocast.serving.bundle import Bundle
from ipocast.serving.cases import forecasts, in_rows
from ipocast.serving.ledger import Ledger
from ipocast.serving.predictor import Predictor
from ipocast.tracking.store import workspace_of

# Names the forecast log. `ipocast serve` sets it.
LEDGER_VARIABLE = "IPOCAST_FORECAST_LOG"
# Libraries that only the pipeline uses.
TRAINING_ONLY = {"dvc", "lightning", "optuna", "shap", "imbalanced-learn"}
KINDS = {"f": DataType.double, "i": DataType.long, "b": DataType.boolean}


class IpoModel(PythonModel):
    """Takes raw rows, and draws context from a market folder as `ipocast predict` does.

    The `market` parameter names the folder, or is "none". By default it is the market of the
    workspace whose store the model was loaded from, if that is at hand.
    """

    def load_context(self, context: PythonModelContext) -> None:
        folder = Path(context.artifacts["bundle"])
        self.predictor = Predictor(Bundle(folder), read_json(folder / "version.json"))
        path = os.environ.get(LEDGER_VARIABLE)
        self.ledger = Ledger(Path(path)) if path else None
        self.home: Path | None = None
        with suppress(InputError):
            if workspace := workspace_of(mlflow.get_tracking_uri()):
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


def signature(bundle: Bundle) -> ModelSignature:
    task, table = bundle.task, answer(Predictor(bundle, 0), bundle.request, None, {})
    inputs = [
        ColSpec(f.kind_in(bundle.request), f.name, f.required) for f in task.fields(bundle.config)
    ]
    outputs = [
        ColSpec(KINDS.get(kind.kind, DataType.string), n) for n, kind in table.dtypes.items()
    ]
    occasional = (name for part in (bundle, *bundle.moments) for name in part.task.occasional)
    outputs += [ColSpec(DataType.double, name, required=False) for name in occasional]
    params = [ParamSpec(name, DataType.double, value) for name, value in task.options.items()]
    params.append(ParamSpec("market", DataType.string, ""))
    return ModelSignature(Schema([*inputs]), Schema([*outputs]), ParamSchema(params))


def package(final: Path, moments: Sequence[Path], folder: Path) -> None:
    """Write the pyfunc, with the fits that its forecasts need and the source that makes them."""
    with TemporaryDirectory() as scratch:
        slim = Path(scratch) / "bundle"
        places = {final: slim} | {path: slim / "moments" / path.parent.name for path in moments}
        for source, target in places.items():
            plan = Bundle(source).forecaster.plan
            shutil.copytree(source, target)
            for spare in set(plan.recipes) - set(plan.members(*plan.registered)):
                shutil.rmtree(target / "fits" / spare, ignore_errors=True)
        (slim / "version.json").write_text("0")
        bundle = Bundle(slim)
        mlflow.pyfunc.save_model(
            str(folder),
            python_model=str(Path(__file__).with_name("entry.py")),
            artifacts={"bundle": str(slim)},
            code_paths=[str(PACKAGE)],
            signature=signature(bundle),
            input_example=bundle.request,
            pip_requirements=_requirements(),
        )


def _requirements() -> list[str]:
    """Our dependencies as installed. ipocast itself is on no index, so its source goes along."""
    from packaging.requirements import Requirement

    needed = [Requirement(line) for line in requires("ipocast") or []]
    names = {r.name for r in needed if not r.marker or r.marker.evaluate({"extra": ""})}
    return [
        f"{name}=={re.sub(r'[+].*', '', version(name))}" for name in sorted(names - TRAINING_ONLY)
    ]
