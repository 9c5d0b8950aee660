"""Importing several files at once."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

from ipocast.core.console import progress, say
from ipocast.core.errors import InputError
from ipocast.market.reader import files_in

T = TypeVar("T")

_WORTH_A_BAR = 20


def read_each(paths: Iterable[Path], read: Callable[[Path], T]) -> list[T]:
    """Read files, and the files in folders. A bad one is reported, and is an error if all are."""
    files = [file for path in paths for file in (files_in(path) if path.is_dir() else [path])]
    if not files:
        raise InputError("no files to import")
    results, faults = [], []
    with progress("Reading", len(files), shown=len(files) >= _WORTH_A_BAR) as advance:
        for file in files:
            try:
                results.append(read(file))
            except InputError as error:
                faults.append(error)
            advance()
    for fault in faults if results else faults[1:]:
        say(f"Set aside: {fault}")
    if not results:
        raise faults[0]
    return results
