"""`predict`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from ipocast.cli import options
from ipocast.core.console import say

app = typer.Typer()


@app.command()
def predict(
    task: options.TaskName,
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
    out: Annotated[Path | None, typer.Option(help="Write the CSV here.")] = None,
    plot: Annotated[
        Path | None, typer.Option(help="Peak and issuance: draw the forecasts, as PNG, SVG or PDF.")
    ] = None,
) -> None:
    """Forecast what is still open in a market, or the listings in a file."""
    from ipocast.cli.subjects import Subject
    from ipocast.core.workspace import Workspace
    from ipocast.market.export import write_csv
    from ipocast.serving.cases import forecasts
    from ipocast.serving.choosing import choose
    from ipocast.serving.ledger import Ledger

    workspace = Workspace.find()
    asked = Subject(
        market, workspace.market, since, deals, bars, offer_price, listing_date, price_scale
    )
    predictor = choose(workspace, task, market, alias, version)
    chosen = predictor.options(options.preference(risk, loss, missed_gain))
    cases = asked.cases(predictor)
    table = forecasts(cases, chosen, Ledger(workspace.ledger))
    predictor.announce()
    if table.empty:
        say(
            "Nothing to forecast."
            + " Nothing is open; --since DATE replays the past." * (not since)
        )
    elif plot:
        from ipocast.cli.plotting import draw

        draw(cases, chosen, plot)
    write_csv(table.round(6), out or sys.stdout)
