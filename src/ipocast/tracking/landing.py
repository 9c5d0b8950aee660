"""MLflow's UI, opening on the model-training view with the scores as columns.

MLflow keeps those choices in the browser alone, so the front page is given a script that makes
them on a first visit. `ipocast ui` loads this through the `mlflow.app` entry point.
"""

import json
from pathlib import Path
from typing import Any

from mlflow import MlflowClient
from mlflow.server import app
from mlflow.server.fastapi_app import create_fastapi_app

from ipocast.tracking.runs import COLUMNS

SCRIPT = """<head><script>
for (const [key, value] of Object.entries(%s))
  if (localStorage.getItem(key) === null) localStorage.setItem(key, JSON.stringify(value));
</script>"""


def first_choices() -> dict[str, Any]:
    choices: dict[str, Any] = {
        "mlflow.workflowType_v1": "machine_learning",
        "mlflow.assistant.fab.autoOpenedOnFirstLoad_v1": True,
    }
    for experiment in MlflowClient().search_experiments():
        if names := experiment.tags.get(COLUMNS):
            columns = [f"metrics.`{name}`" for name in names.split()]
            page = f'ExperimentPage-["{experiment.experiment_id}"]-ReactComponentState'
            choices[f"MLflowLocalStorage-1.1-{page}"] = {"selectedColumns": columns}
    return choices


def create_app() -> Any:
    page = Path(str(app.static_folder), "index.html").read_text("utf-8")

    def front_page() -> str:
        return page.replace(
            "<head>", SCRIPT % json.dumps(first_choices()).replace("<", r"\u003c"), 1
        )

    app.view_functions["serve"] = front_page
    return create_fastapi_app(app)
