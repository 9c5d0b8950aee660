"""The script that MLflow stores with a model, and runs to load it."""

from mlflow.models.model import set_model

from ipocast.serving.pyfunc import IpoModel

set_model(IpoModel())
