"""Writing a trained model in MLflow's format, to be registered."""

import re
import shutil
from collections.abc import Sequence
from importlib.metadata import requires, version
from pathlib import Path
from tempfile import TemporaryDirectory

import mlflow
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, DataType, ParamSchema, ParamSpec, Schema
from packaging.requirements import Requirement

from ipocast.core.catalog import PACKAGE
from ipocast.serving.bundle import Bundle
from ipocast.serving.predictor import Predictor
from ipocast.serving.pyfunc import answer

# Libraries that only the pipeline uses.
TRAINING_ONLY = {"dvc", "lightning", "optuna", "shap", "imbalanced-learn"}
KINDS = {"f": DataType.double, "i": DataType.long, "b": DataType.boolean}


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
    needed = [Requirement(line) for line in requires("ipocast") or []]
    names = {r.name for r in needed if not r.marker or r.marker.evaluate({"extra": ""})}
    return [
        f"{name}=={re.sub(r'[+].*', '', version(name))}" for name in sorted(names - TRAINING_ONLY)
    ]
