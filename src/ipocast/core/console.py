"""Messages and progress. Both go to standard error, which leaves standard output to results."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Column, Table

# No markup: a company called "[bold]" stays text.
console = Console(stderr=True, markup=False, highlight=False, emoji=False)


def say(message: str) -> None:
    console.print(message, soft_wrap=True)


def print_table(columns: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Print a result to standard output. Nothing in it is cut short."""
    table = Table(*(Column(name, overflow="fold") for name in columns), box=box.SIMPLE_HEAD)
    table.show_edge = table.pad_edge = False
    for row in rows:
        cells = list(row)
        for column, cell in zip(table.columns, cells, strict=True):
            column.justify = "right" if isinstance(cell, int) else "left"
        table.add_row(*(f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in cells))
    width = None if sys.stdout.isatty() else 200
    Console(markup=False, highlight=False, emoji=False, width=width).print(table)


@contextmanager
def progress(description: str, total: int, shown: bool = True) -> Iterator[Callable[[], None]]:
    """Show a bar, and yield the function that advances it by one."""
    label = TextColumn("{task.description}", markup=False)
    parts = label, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(*parts, console=console, disable=not shown) as bars:
        bar = bars.add_task(description, total=total)
        yield lambda: bars.advance(bar)


def titled(name: str, simulated: bool) -> str:
    """A market's name as users see it. Simulated data is always called so."""
    return f"{name} (simulated)" if simulated else name
