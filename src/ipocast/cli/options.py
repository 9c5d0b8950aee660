"""Arguments and options that several commands share."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

DATE = ["%Y-%m-%d"]

TaskName = Annotated[
    str, typer.Argument(metavar="TASK", help="issuance, underperformance or peak.")
]
MarketFolder = Annotated[
    Path | None, typer.Option(help="A market folder.", show_default="the workspace's")
]
Alias = Annotated[str | None, typer.Option(help="An alias of the model.", show_default="champion")]
Version = Annotated[int | None, typer.Option(help="A version of the model.")]
Since = Annotated[
    datetime | None,
    typer.Option(formats=DATE, metavar="DATE", help="Replay every forecast from this date."),
]
Risk = Annotated[
    float | None, typer.Option(help="Underperformance: from 0 (averse) to 1 (tolerant).")
]
Deals = Annotated[Path | None, typer.Option(help="Underperformance: a table like `ipos`.")]
Bars = Annotated[Path | None, typer.Option(help="Peak: one listing's price file.")]
OfferPrice = Annotated[float | None, typer.Option(help="With --bars: the price as offered.")]
ListingDate = Annotated[
    datetime | None,
    typer.Option(formats=DATE, metavar="DATE", help="With --bars: the day of the first trade."),
]
PriceScale = Annotated[
    float | None, typer.Option(help="With --bars: puts the offer price on the bars' scale.")
]
