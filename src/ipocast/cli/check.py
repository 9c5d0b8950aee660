"""`ipocast check`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    import pandas as pd

app = typer.Typer()


@app.command()
def check(
    path: Annotated[Path, typer.Argument(help="A market folder.")],
    out: Annotated[
        Path | None, typer.Option(help="Also write every listing and its status to this CSV.")
    ] = None,
) -> None:
    """Say what a market folder holds, what is set aside and why, and which listings lack prices."""
    from ipocast.core.console import titled
    from ipocast.core.errors import InputError
    from ipocast.market import summary
    from ipocast.market.export import write_csv
    from ipocast.market.reader import read_market
    from ipocast.market.rows import describe_set_aside

    market = read_market(path)
    config = market.config
    name = f"Market {titled(config.name, config.simulated)}"
    _show(f"{name}, calendar {config.calendar or 'weekdays'}", summary.tables_read(market))
    if lines := describe_set_aside(market.set_aside):
        print("Set aside", *lines, "", sep="\n")
    if "ipos" not in market.tables:
        if out:
            raise InputError(f"{path}: no ipos table, so no listings to write")
        return
    status = summary.listing_status(market)
    passing = status[status["screened_out"] == ""]
    _show("Listings by year", summary.by_year(status))
    _show("Outside the screen", summary.by_reason(status, "screened_out"))
    _show("Inside the screen but unlabelled", summary.by_reason(passing, "unlabelled"))
    for caution in summary.cautions(market):
        print(f"Note: {caution}")
    if out:
        write_csv(status, out)


def _show(title: str, frame: "pd.DataFrame") -> None:
    from ipocast.core.console import print_table

    if not frame.empty:
        print(title)
        print_table(list(frame), frame.itertuples(index=False))
        print()
