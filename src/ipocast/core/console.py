"""Messages and progress. Both go to standard error, which leaves standard output to results."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

# No markup: a company called "[bold]" stays text.
console = Console(stderr=True, markup=False, highlight=False, emoji=False)


def say(message: str) -> None:
    console.print(message, soft_wrap=True)


@contextmanager
def progress(description: str, total: int) -> Iterator[Callable[[], None]]:
    """Show a bar, and yield the function that advances it by one."""
    label = TextColumn("{task.description}", markup=False)
    with Progress(
        label, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), console=console
    ) as bars:
        bar = bars.add_task(description, total=total)
        yield lambda: bars.advance(bar)
