"""`serve` and `monitor`."""

from typing import Annotated

import typer

from ipocast.cli import options

app = typer.Typer()
DRIFT_SHOWN = 5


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
    from ipocast.serving.pyfunc import LEDGER_VARIABLE
    from ipocast.tracking.servers import run_model

    workspace = Workspace.find()
    predictor = choose(workspace, task, None, alias, version)
    predictor.announce()
    run_model(
        registry_for(workspace, task),
        predictor.version,
        port,
        {LEDGER_VARIABLE: str(workspace.ledger)},
    )


@app.command()
def monitor(
    task: Annotated[str | None, typer.Argument(metavar="[TASK]", show_default="every task")] = None,
    market: options.MarketFolder = None,
    version: options.Version = None,
) -> None:
    """Score the logged forecasts whose outcomes have arrived. Exits 1 if a model has decayed."""
    from ipocast.core.console import print_table
    from ipocast.core.errors import InputError
    from ipocast.core.workspace import Workspace
    from ipocast.reporting.leaderboard import cell
    from ipocast.serving.choosing import registered, registry_for
    from ipocast.serving.monitor import examine, log_health

    workspace, decayed = Workspace.find(), False
    if version is not None and not task:
        raise InputError("--version needs a task")
    for name in [task] if task else registered(workspace, market):
        registry = registry_for(workspace, name, market)
        health = examine(workspace, registry, market or workspace.market, version)
        log_health(registry, health)
        record, moved = health.record, health.drift[health.drift["drifted"]]
        print(f"{health.predictor.title}: {health.verdict}\n{health.reason}")
        late = f", {record.replayed} of them logged after the outcome" * bool(record.replayed)
        print(f"Scored: {len(record.terms)}{late}. Awaiting an outcome: {record.waiting}.")
        if len(health.scores):
            print_table(list(health.scores), health.scores.map(cell).to_numpy())
        if len(health.drift):
            worst = ", ".join(
                f"{row.input} {row.distance:.2f}" for row in moved.head(DRIFT_SHOWN).itertuples()
            )
            print(f"Inputs that drifted: {len(moved)} of {len(health.drift)}. {worst}")
        print()
        decayed |= health.verdict == "decayed"
    raise typer.Exit(int(decayed))
