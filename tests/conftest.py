import os
from pathlib import Path

import pytest

import ipocast  # noqa: F401  (turns telemetry off before any library is imported)

# One thread each, as in the pipeline; and no store but the one that a test makes.
os.environ.update(OMP_NUM_THREADS="1", MKL_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
for name in ("MLFLOW_TRACKING_URI", "MLFLOW_REGISTRY_URI", "DVC_ROOT", "DVC_EXP_NAME"):
    os.environ.pop(name, None)


@pytest.fixture(scope="session")
def markets():
    if not os.environ.get("IPOCAST_MARKETS"):
        pytest.skip("IPOCAST_MARKETS does not name the real markets")
    return Path(os.environ["IPOCAST_MARKETS"]).resolve()


def pytest_make_parametrize_id(val):
    # Compressed bytes hold a time, and parallel workers must all give a test the same name.
    return "bytes" if isinstance(val, bytes) else None
