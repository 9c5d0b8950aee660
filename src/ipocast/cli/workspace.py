"""`init`, `ui`, and the stages that DVC runs."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from ipocast.core.console import say
from ipocast.core.errors import InputError

app = typer.Typer()


class Preset(StrEnum):
    quick = "quick"
    default = "default"
    paper = "paper"


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    market: Annotated[
        Path | None, typer.Option(help="A market folder. The default is simulated.")
    ] = None,
    preset: Annotated[
        Preset | None, typer.Option(help="How much to train.", show_default="default")
    ] = None,
) -> None:
    """Make a workspace, ready for `dvc repro`; or point one at another market."""
    from ipocast.market.reader import read_market
    from ipocast.pipeline.creation import create, repoint

    if market:
        read_market(market, tables=())
    if not ((folder / "params.yaml").exists() and (folder / "dvc.yaml").exists()):
        create(folder, market, preset or Preset.default)
    elif market and not preset:
        repoint(folder, market)
    else:
        raise InputError(
            f"{folder} is a workspace already: edit its params.yaml, or give a new folder"
        )
    say(f"{folder} is ready, on {market or 'the simulated market'}. Run `dvc repro` in it.")


@app.command()
def ui(port: Annotated[int, typer.Option(min=1, max=65535)] = 5000) -> None:
    """Browse this workspace's runs and models in the MLflow UI, on loopback."""
    from ipocast.core.workspace import Workspace
    from ipocast.tracking.servers import run_ui
    from ipocast.tracking.store import Store

    run_ui(Store(Workspace.find()), port)


@app.command(hidden=True)
def stage(name: str, task: Annotated[str | None, typer.Argument()] = None) -> None:
    """Run one stage of the pipeline. `dvc repro` calls this."""
    from ipocast.core.workspace import Workspace
    from ipocast.pipeline.stages import run

    run(Workspace.find(), name, task)
