"""Experiment-tracked IPO forecasts."""

import os

# Set before any library is imported, and inherited by every process that we start.
os.environ.update(
    AWS_EC2_METADATA_DISABLED="true",
    DO_NOT_TRACK="true",
    DVC_NO_ANALYTICS="true",
    MLFLOW_DISABLE_TELEMETRY="true",
)
