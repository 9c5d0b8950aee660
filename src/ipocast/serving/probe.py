"""Run by the promotion gate: load a version as a user would, and forecast its own sample."""

import sys

import mlflow


def probe(uri: str) -> None:
    model = mlflow.pyfunc.load_model(uri)
    bundle = model.unwrap_python_model().predictor.bundle
    table = model.predict(bundle.request)
    if table.empty or table[bundle.task.explained].isna().any():
        sys.exit("its forecast is blank")
    # The request reaches only some of the fits.
    for part in (bundle, *bundle.moments):
        part.forecaster.served(part.examples.tail(1))


if __name__ == "__main__":
    probe(sys.argv[1])
