"""Every reply that was paid for, and every dollar spent. No run's code or settings can reset it."""

from dataclasses import dataclass
from pathlib import Path
from threading import Lock

from ipocast.core.database import transaction
from ipocast.core.errors import InputError
from ipocast.llm.replies import Reply

SCHEMA = """
CREATE TABLE IF NOT EXISTS calls (key TEXT NOT NULL, dollars REAL NOT NULL, reply TEXT);
CREATE INDEX IF NOT EXISTS calls_by_key ON calls (key);
"""
# Held from checking the budget to booking, so that two threads cannot both take its last dollar.
BOOKING = Lock()


@dataclass(frozen=True)
class Cache:
    """A call is booked at its worst cost before it is sent, so one that is killed still counts."""

    path: Path
    budget: float

    def get(self, key: str) -> Reply | None:
        with transaction(self.path, SCHEMA) as db:
            query = "SELECT reply FROM calls WHERE key = ? AND reply IS NOT NULL"
            row = db.execute(query, [key]).fetchone()
        return Reply.model_validate_json(row[0]) if row else None

    def spent(self) -> float:
        with transaction(self.path, SCHEMA) as db:
            return float(db.execute("SELECT total(dollars) FROM calls").fetchone()[0])

    def afford(self, dollars: float) -> None:
        if dollars and (spent := self.spent()) + dollars > self.budget:
            raise InputError(
                f"going on could cost ${dollars:,.2f}, and ${spent:,.2f} of the budget of "
                f"${self.budget:,.2f} is spent: raise llm.budget in params.yaml"
            )

    def book(self, key: str, dollars: float) -> int | None:
        with BOOKING:
            self.afford(dollars)
            with transaction(self.path, SCHEMA) as db:
                return db.execute("INSERT INTO calls VALUES (?, ?, NULL)", [key, dollars]).lastrowid

    def settle(self, call: int | None, reply: Reply) -> None:
        with transaction(self.path, SCHEMA) as db:
            query = "UPDATE calls SET dollars = ?, reply = ? WHERE rowid = ?"
            db.execute(query, [reply.dollars, reply.model_dump_json(), call])

    def release(self, call: int | None) -> None:
        """For a call that cannot have been billed."""
        with transaction(self.path, SCHEMA) as db:
            db.execute("DELETE FROM calls WHERE rowid = ?", [call])
