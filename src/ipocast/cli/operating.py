"""`serve`, `monitor` and `watch`."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from ipocast.cli import options

app = typer.Typer()


@app.command()
def serve(
    task: options.TaskName,
    alias: options.Alias = None,
    version: options.Version = None,
    port: Annotated[int, typer.Option(min=1, max=65535)] = 5001,
) -> None:
    """Serve a model over HTTP, on loopback. Its live forecasts go to the forecast log."""
    from ipocast.core.workspace import Workspace
    from ipocast.serving.choosing import choose, registry_for
    from ipocast.serving.pyfunc import WORKSPACE_VARIABLE
    from ipocast.tracking.servers import run_model

    workspace = Workspace.find()
    predictor = choose(workspace, task, None, alias, version)
    predictor.announce()
    run_model(
        registry_for(workspace, task),
        predictor.version,
        port,
        {WORKSPACE_VARIABLE: str(workspace.root)},
    )


@app.command()
def monitor(
    task: Annotated[str | None, typer.Argument(metavar="[TASK]", show_default="every task")] = None,
    market: options.MarketFolder = None,
    version: options.Version = None,
) -> None:
    """Score the logged forecasts whose outcomes have arrived. Exits 1 if a model has decayed."""
    from ipocast.cli.health import print_health
    from ipocast.core.errors import InputError
    from ipocast.core.workspace import Workspace
    from ipocast.market.source import current_market
    from ipocast.serving.choosing import registered, registry_for
    from ipocast.serving.ledger import Ledger
    from ipocast.serving.monitor import examine, line_of, log_health

    workspace, decayed = Workspace.find(), False
    if version is not None and not task:
        raise InputError("--version needs a task")
    folder = market or current_market(workspace)
    for name in [task] if task else registered(workspace, market):
        line = line_of(registry := registry_for(workspace, name, market), version)
        for health in examine(line, Ledger(workspace.ledger), line[0].open(folder)):
            log_health(registry, health)
            print_health(health)
            decayed |= health.verdict == "decayed"
    raise typer.Exit(int(decayed))


@app.command()
def watch(
    market: options.MarketFolder = None,
    as_of: Annotated[
        datetime | None,
        typer.Option(formats=options.DATE, metavar="DATE", help="Replay a past day."),
    ] = None,
    risk: options.Risk = None,
    loss: options.Loss = None,
    missed_gain: options.MissedGain = None,
    out: Annotated[
        Path | None, typer.Option(help="The page.", show_default="reports/watch.html")
    ] = None,
) -> None:
    """Print today's desk, and write it as one page."""
    import pandas as pd

    from ipocast.core.console import say
    from ipocast.core.files import replacing
    from ipocast.core.workspace import Workspace
    from ipocast.market.source import current_market
    from ipocast.serving.desk import Watch

    workspace, day = Workspace.find(), pd.Timestamp(as_of) if as_of else None
    folder = market or current_market(workspace)
    desk = Watch(workspace, folder, day, options.preference(risk, loss, missed_gain)).desk()
    with replacing(page := out or workspace.reports() / "watch.html") as draft:
        draft.write_text(desk.page(), "utf-8")
    desk.print()
    say(f"Wrote {page}")
