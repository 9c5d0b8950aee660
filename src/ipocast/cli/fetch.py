"""`ipocast fetch`."""

from datetime import datetime
from enum import StrEnum, auto
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


class Prices(StrEnum):
    YAHOO = auto()
    TIINGO = auto()


class Offerings(StrEnum):
    CALENDAR = auto()
    EDGAR = auto()


class Part(StrEnum):
    BARS = auto()
    FILINGS = auto()
    MACRO = auto()


@app.command()
def fetch(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The market folder.")],
    since: Annotated[datetime, typer.Option(formats=["%Y-%m-%d"], help="The first day to cover.")],
    prices: Annotated[
        Prices, typer.Option(help="The vendor of bars. Tiingo needs TIINGO_API_KEY.")
    ] = Prices.YAHOO,
    offerings: Annotated[
        Offerings, typer.Option(help="Count priced deals, or filings of form 424B4.")
    ] = Offerings.CALENDAR,
    skip: Annotated[list[Part] | None, typer.Option(help="Leave this out. Repeatable.")] = None,
) -> None:
    """Build or update a US market folder from public sources. Safe to stop and run again."""
    from ipocast.core.console import say, titled
    from ipocast.sources.collectors import fetch as collectors
    from ipocast.sources.collectors.run import describe
    from ipocast.sources.collectors.settings import read_settings

    settings = read_settings()
    gaps = collectors.fetch(
        folder, since.date(), settings, prices=prices, offerings=offerings, skip=skip or ()
    )
    for line in describe(gaps):
        say(line)
    market = titled(str(folder), settings.simulated)
    if any(gap.failed for gap in gaps):
        say(f"{market} is incomplete. Run the same command again to fetch what failed.")
        raise typer.Exit(1)
    say(f"{market} is up to date. `ipocast check {folder}` shows what it holds.")
