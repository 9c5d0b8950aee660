"""The SQLite files that a workspace keeps."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ipocast.core.errors import InputError
from ipocast.core.files import FORMAT, check_format


@contextmanager
def transaction(path: Path, schema: str) -> Iterator[sqlite3.Connection]:
    """Open a file, and give it the `schema` if it is new. Two commands may do so at once."""
    try:
        with closing(sqlite3.connect(path, timeout=60)) as database, database:
            if version := database.execute("PRAGMA user_version").fetchone()[0]:
                check_format(version, path)
            else:
                database.executescript(
                    f"BEGIN IMMEDIATE; {schema} PRAGMA user_version = {FORMAT}; COMMIT;"
                )
            yield database
    except sqlite3.Error as error:
        raise InputError(f"{path}: {error}") from error
