"""The registered model, as MLflow loads and serves it."""

import os
import re
import shutil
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
from ipocast.serving.ledger import Ledger
from ipocast.serving.predictor import Predictor

# Names the forecast log. `ipocast serve` sets it.
LEDGER_VARIABLE = "IPOCAST_FORECAST_LOG"
# Libraries that only the pipeline uses.
TRAINING_ONLY = {"dvc", "lightning", "optuna", "shap", "imbalanced-learn"}
KINDS = {"f": DataType.double, "i": DataType.long, "b": DataType.boolean}


class IpoModel(PythonModel):
    """Takes raw rows. The `market` parameter names a folder to draw market context from."""

    def load_context(self, context: PythonModelContext) -> None:
        folder = Path(context.artifacts["bundle"])
        self.predictor = Predictor(Bundle(folder), read_json(folder / "version.json"))
        path = os.environ.get(LEDGER_VARIABLE)
        self.ledger = Ledger(Path(path)) if path else None

    def predict(
        self, context: PythonModelContext, model_input: Frame, params: dict[str, Any] | None = None
    ) -> Frame:
        try:
            return answer(self.predictor, model_input, params or {}, self.ledger)
        except InputError as error:
            # Only this kind of error reaches an HTTP client with its text, as a 400.
            raise mlflow.MlflowException.invalid_parameter_value(str(error)) from error


def answer(
    predictor: Predictor, rows: Frame, params: dict[str, Any], ledger: Ledger | None = None
) -> Frame:
    """The forecast table, with dates as ISO text, as JSON carries them."""
    options = {name: value for name, value in params.items() if name != "market"}
    context = None
    if params.get("market"):
        predictor.check_market(folder := Path(params["market"]))
        changed = max(path.stat().st_mtime_ns for path in (folder, *folder.iterdir()))
        context = _context(predictor, folder.resolve(), changed)
    table = predictor.forecast(predictor.in_rows(rows, "the request", context), options, ledger)
    return table.astype(dict.fromkeys(table.select_dtypes("datetime").columns, "str"))


@lru_cache(maxsize=2)
def _context(predictor: Predictor, folder: Path, changed: int) -> Market:
    """A market, read again only when its files have changed."""
    return predictor.open(folder)


def signature(bundle: Bundle) -> ModelSignature:
    task, table = bundle.task, answer(Predictor(bundle, 0), bundle.request, {})
    inputs = [
        ColSpec(f.kind_in(bundle.request), f.name, f.required) for f in task.fields(bundle.config)
    ]
    outputs = [
        ColSpec(KINDS.get(kind.kind, DataType.string), n) for n, kind in table.dtypes.items()
    ]
    params = [ParamSpec(name, DataType.double, value) for name, value in task.options.items()]
    params.append(ParamSpec("market", DataType.string, ""))
    return ModelSignature(Schema([*inputs]), Schema([*outputs]), ParamSchema(params))


def package(final: Path, folder: Path) -> None:
    """Write the pyfunc, with the fits that its forecasts need and the source that makes them."""
    bundle = Bundle(final)
    plan = bundle.forecaster.plan
    with TemporaryDirectory() as scratch:
        spare = set(plan.recipes) - set(plan.members(*plan.registered))
        slim = shutil.copytree(
            final, Path(scratch) / "bundle", ignore=shutil.ignore_patterns(*spare)
        )
        (slim / "version.json").write_text("0")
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
