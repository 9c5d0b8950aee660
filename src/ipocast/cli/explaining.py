"""`explain`."""

from pathlib import Path
from typing import Annotated

import typer

from ipocast.cli import options

app = typer.Typer()


@app.command()
def explain(
    task: options.TaskName,
    which: Annotated[
        list[str] | None,
        typer.Argument(help="A ticker, a date or a horizon, as `predict` prints them."),
    ] = None,
    market: options.MarketFolder = None,
    since: options.Since = None,
    risk: options.Risk = None,
    loss: options.Loss = None,
    missed_gain: options.MissedGain = None,
    deals: options.Deals = None,
    bars: options.Bars = None,
    offer_price: options.OfferPrice = None,
    listing_date: options.ListingDate = None,
    price_scale: options.PriceScale = None,
    alias: options.Alias = None,
    version: options.Version = None,
    out: Annotated[Path | None, typer.Option(help="Write every input's effect as CSV.")] = None,
) -> None:
    """Show why a forecast came out as it did: each input's SHAP value."""
    from dataclasses import replace
    from datetime import datetime

    from ipocast.cli.reasons import check_few, named, report
    from ipocast.cli.subjects import Subject
    from ipocast.core.console import console
    from ipocast.core.workspace import Workspace
    from ipocast.serving.choosing import choose

    workspace = Workspace.find()
    asked = Subject(
        market, workspace.market, since, deals, bars, offer_price, listing_date, price_scale
    )
    predictor = choose(workspace, task, market, alias, version)
    chosen = predictor.options(options.preference(risk, loss, missed_gain))
    cases = named(asked.cases(predictor), which or [])
    if which and not (cases or since or deals or bars):
        # What is not open is sought in the past, whose other listings' faults are beside the point.
        with console.capture():
            cases = named(replace(asked, since=datetime(1900, 1, 1)).cases(predictor), which)
    check_few(cases, predictor.bundle.task.keys, which or [])
    predictor.announce()
    report(cases, chosen, out)
