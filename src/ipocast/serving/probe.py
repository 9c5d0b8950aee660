"""Run by the promotion gate: load a version as a user would, and forecast its own sample."""

import sys

import mlflow


def probe(uri: str) -> None:
    model = mlflow.pyfunc.load_model(uri)
    bundle = model.unwrap_python_model().predictor.bundle
    table = model.predict(bundle.request)
    if table.empty or table.isna().any(axis=None):
        sys.exit("its forecast has blanks")
    # Without context, the request never reaches some of the fits.
    bundle.forecaster.served(bundle.examples.tail(1))


if __name__ == "__main__":
    probe(sys.argv[1])
