"""Moving the champion, with a record of every move on the registered model itself."""

import getpass
import json
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from ipocast.core.errors import RefusedError
from ipocast.core.files import FORMAT, check_format
from ipocast.core.params import Strict
from ipocast.tracking.registry import CHAMPION, Registry

PREFIX = "move."
Kind = Literal["promotion", "forced promotion", "by hand", "rollback"]


class Move(Strict):
    format: int = FORMAT
    kind: Kind
    before: int | None
    after: int | None
    who: str
    when: str
    why: str
    # Written before the alias moves and cleared after, so that a kill between the two shows.
    pending: bool = False

    @property
    def outcome(self) -> str:
        was = f", in place of version {self.before}" if self.before else ""
        return (
            f"The champion is now version {self.after}{was}."
            if self.after
            else "There is no champion now."
        )


@dataclass(frozen=True)
class History:
    registry: Registry

    def moves(self) -> list[Move]:
        """The moves that took effect, oldest first, including any made in the MLflow UI."""
        with self.registry.store.lock:
            entry, champion = self.registry.entry, self.registry.aliases.get(CHAMPION)
            tags = entry.tags if entry else {}
            moves = [_read(tags[name]) for name in sorted(tags) if name.startswith(PREFIX)]
            if moves and moves[-1].pending:
                last = moves.pop()
                if last.after == champion:
                    moves.append(
                        self._write(len(moves), last.model_copy(update={"pending": False}))
                    )
                else:
                    self.registry.store.client.delete_registered_model_tag(
                        self.registry.name, _tag(len(moves))
                    )
            if (known := moves[-1].after if moves else None) != champion:
                why = "the alias was changed outside ipocast, by this time"
                move = Move(
                    kind="by hand",
                    before=known,
                    after=champion,
                    who="unknown",
                    when=_now(),
                    why=why,
                )
                moves.append(self._write(len(moves), move))
            return moves

    def move(self, kind: Kind, after: int | None, why: str) -> Move:
        with self.registry.store.lock:
            place, before = len(self.moves()), self.registry.aliases.get(CHAMPION)
            move = Move(
                kind=kind,
                before=before,
                after=after,
                who=getpass.getuser(),
                when=_now(),
                why=why[:3000],
            )
            self._write(place, move.model_copy(update={"pending": True}))
            self.registry.point(CHAMPION, after)
            return self._write(place, move)

    def rollback(self, why: str) -> Move:
        """Undo the latest move that still stands. Again, and the one before it is undone."""
        with self.registry.store.lock:
            standing: list[Move] = []
            for move in self.moves():
                standing = standing[:-1] if move.kind == "rollback" else [*standing, move]
            if not standing:
                raise RefusedError(f"{self.registry.name} has no move of its champion to undo")
            last = standing[-1]
            if last.before is not None:
                self.registry.version(last.before)
            return self.move("rollback", last.before, why or f"undoes the move of {last.when}")

    def _write(self, place: int, move: Move) -> Move:
        client, name = self.registry.store.client, self.registry.name
        client.set_registered_model_tag(name, _tag(place), move.model_dump_json())
        return move


def _tag(place: int) -> str:
    return f"{PREFIX}{place + 1:05}"


def _read(text: str) -> Move:
    values = json.loads(text)
    check_format(values["format"], "the record of promotions")
    return Move(**values)


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
