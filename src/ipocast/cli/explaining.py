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
    from datetime import datetime

    from ipocast.cli.reasons import pick, report
    from ipocast.cli.subjects import Subject
    from ipocast.core.workspace import Workspace
    from ipocast.serving.choosing import choose

    workspace = Workspace.find()
    if which and not (since or deals or bars):
        since = datetime(1900, 1, 1)  # what is named is sought in the past too
    asked = Subject(
        market, workspace.market, since, deals, bars, offer_price, listing_date, price_scale
    )
    predictor = choose(workspace, task, market, alias, version)
    chosen = predictor.options({} if risk is None else {"risk": risk})
    examples = pick(asked.examples(predictor), predictor.bundle.task.keys, which or [])
    predictor.announce()
    report(predictor, examples, chosen, out)
