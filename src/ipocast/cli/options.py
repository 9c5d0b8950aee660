"""Arguments and options that several commands share."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from ipocast.core.errors import InputError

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
Loss = Annotated[
    float | None,
    typer.Option(help="In place of --risk: what buying a deal that falls would cost you."),
]
MissedGain = Annotated[
    float | None,
    typer.Option(help="With --loss, in its unit: what avoiding a deal that holds would cost you."),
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


def preference(
    risk: float | None, loss: float | None, missed_gain: float | None
) -> dict[str, float]:
    """Those of the investor's options that were given, under the names that a model takes."""
    if (loss, missed_gain) != (None, None):
        if risk is not None:
            raise InputError("give either --risk, or --loss and --missed-gain")
        if not all(cost and 0 < cost < float("inf") for cost in (loss, missed_gain)):
            raise InputError("--loss and --missed-gain go together, and must be above zero")
    given = {"risk": risk, "loss": loss, "missed_gain": missed_gain}
    return {name: value for name, value in given.items() if value is not None}
