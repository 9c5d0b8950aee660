"""The `ipocast` command."""

import atexit
import gc
import io
import os
import re
import sys
import warnings
from concurrent.futures import BrokenExecutor

import typer

from ipocast.cli import check, fetch, forecasting, importing, llm, operating, registry, workspace
from ipocast.core.console import say
from ipocast.core.errors import InputError, RefusedError

app = typer.Typer(
    help="Experiment-tracked IPO forecasts.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for module in (workspace, forecasting, registry, operating, check, fetch, importing, llm):
    app.add_typer(module.app)


def main() -> None:
    # Imports make millions of objects that are never garbage, and scanning them took a second.
    gc.set_threshold(100_000, 20, 20)
    atexit.register(gc.freeze)
    os.environ.setdefault("MLFLOW_LOGGING_LEVEL", "CRITICAL")
    os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    # Libraries' advice is for programmers. `python -W default` brings it back.
    if not sys.warnoptions:
        warnings.simplefilter("ignore")
    try:
        app()
    except RefusedError as error:
        say(f"Refused: {error}")
        sys.exit(1)
    except (InputError, OSError) as error:
        say(f"Error: {error}")
        sys.exit(2)
    except BrokenExecutor:
        say("Error: a worker died, perhaps for lack of memory. Run again to resume.")
        sys.exit(2)
    except Exception as error:
        # Told by their module, since importing their types would slow every command.
        if not type(error).__module__.startswith(("mlflow", "sqlalchemy")):
            raise
        cause: BaseException = error
        while cause.__cause__:
            cause = cause.__cause__
        say(f"Error: the MLflow store failed: {re.sub(r'//[^/ ]*@', '//', str(cause))}")
        sys.exit(2)
