"""The forecast log: every live forecast, in a SQLite file that can only grow."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd

from ipocast.core.database import transaction
from ipocast.core.files import digest
from ipocast.core.model import Frame

SCHEMA = """
CREATE TABLE IF NOT EXISTS forecasts (
    id INTEGER PRIMARY KEY,
    logged_at TEXT NOT NULL,
    model TEXT NOT NULL,
    version INTEGER NOT NULL,
    forecast TEXT NOT NULL,
    beliefs TEXT NOT NULL,
    example TEXT NOT NULL,
    digest TEXT NOT NULL UNIQUE
);
CREATE TRIGGER IF NOT EXISTS no_update BEFORE UPDATE ON forecasts
    BEGIN SELECT RAISE(ABORT, 'the forecast log is append-only'); END;
CREATE TRIGGER IF NOT EXISTS no_delete BEFORE DELETE ON forecasts
    BEGIN SELECT RAISE(ABORT, 'the forecast log is append-only'); END;
"""


@dataclass(frozen=True)
class Logged:
    """A model's log, oldest first. The three tables share one index."""

    # `logged_at` and `version`.
    entries: Frame
    beliefs: Frame
    # The inputs as they stood when each forecast was made. Dates are ISO text.
    examples: Frame


@dataclass(frozen=True)
class Ledger:
    path: Path

    def append(
        self, model: str, version: int, forecasts: Frame, beliefs: Frame, examples: Frame
    ) -> int:
        """Add the forecasts that the log lacks, and return how many those were."""
        now = datetime.now(UTC).isoformat(timespec="seconds")
        # A forecast is a repeat if it reads the same, whatever is noted beside it.
        marks = _lines(forecasts.drop(columns="note"), digits=6)
        parts = zip(_lines(forecasts), _lines(beliefs), _lines(examples), marks, strict=True)
        rows = [(now, model, version, *texts, digest(model, mark)) for *texts, mark in parts]
        with transaction(self.path, SCHEMA) as database:
            insert = "INSERT OR IGNORE INTO forecasts VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)"
            return database.executemany(insert, rows).rowcount

    def read(self, model: str) -> Logged:
        with transaction(self.path, SCHEMA) as database:
            query = "SELECT * FROM forecasts WHERE model = ? ORDER BY id"
            rows = pd.read_sql(query, database, params=(model,))
        beliefs, examples = (
            pd.DataFrame([*map(json.loads, rows[n])]) for n in ("beliefs", "example")
        )
        return Logged(rows[["logged_at", "version"]], beliefs, examples)


def _lines(table: Frame, digits: int = 15) -> list[str]:
    text = table.to_json(orient="records", lines=True, date_format="iso", double_precision=digits)
    return list(filter(None, text.split("\n")))
