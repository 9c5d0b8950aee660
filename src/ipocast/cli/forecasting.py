"""`predict` and `explain`."""

import sys
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from ipocast.cli.asking import Asked, asking
from ipocast.core.console import console, say

app = typer.Typer()


@app.command()
@asking
def predict(
    asked: Asked,
    out: Annotated[Path | None, typer.Option(help="Write the CSV here.")] = None,
    plot: Annotated[
        Path | None, typer.Option(help="Peak and issuance: draw the forecasts, as PNG, SVG or PDF.")
    ] = None,
) -> None:
    """Forecast what is still open in a market, or the listings in a file."""
    from ipocast.core.workspace import Workspace
    from ipocast.market.export import write_csv
    from ipocast.serving.cases import forecasts
    from ipocast.serving.ledger import Ledger

    predictor, chosen = asked.model(workspace := Workspace.find())
    cases = asked.cases(workspace, predictor)
    table = forecasts(cases, chosen, Ledger(workspace.ledger))
    predictor.announce()
    if table.empty:
        hint = "" if asked.since else " Nothing is open; --since DATE replays the past."
        say(f"Nothing to forecast.{hint}")
    elif plot:
        from ipocast.cli.plotting import draw

        draw(cases, chosen, plot)
    write_csv(table.round(6), out or sys.stdout)


@app.command()
@asking
def explain(
    asked: Asked,
    which: Annotated[
        list[str] | None,
        typer.Argument(help="A ticker, a date or a horizon, as `predict` prints them."),
    ] = None,
    out: Annotated[Path | None, typer.Option(help="Write every input's effect as CSV.")] = None,
) -> None:
    """Show why a forecast came out as it did: each input's SHAP value."""
    from ipocast.cli.reasons import check_few, named, report
    from ipocast.core.workspace import Workspace

    predictor, chosen = asked.model(workspace := Workspace.find())
    cases = named(asked.cases(workspace, predictor), which or [])
    if which and not (cases or asked.since or asked.deals or asked.bars):
        # What is not open is sought in the past, whose other listings' faults are beside the point.
        with console.capture():
            past = replace(asked, since=datetime(1900, 1, 1))
            cases = named(past.cases(workspace, predictor), which)
    check_few(cases, predictor.bundle.task.keys, which or [])
    predictor.announce()
    report(cases, chosen, out)
