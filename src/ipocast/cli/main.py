"""The `ipocast` command."""

import sys

import typer

from ipocast.cli import check, fetch, importing
from ipocast.core.console import say
from ipocast.core.errors import InputError, RefusedError

app = typer.Typer(
    help="Experiment-tracked IPO forecasts.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for module in (check, fetch, importing):
    app.add_typer(module.app)


def main() -> None:
    try:
        app()
    except RefusedError as error:
        say(f"Refused: {error}")
        sys.exit(1)
    except (InputError, OSError) as error:
        say(f"Error: {error}")
        sys.exit(2)
