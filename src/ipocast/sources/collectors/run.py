"""What the collectors of one fetch share."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from ipocast.market.config import read_config
from ipocast.market.reader import find_table, read_table
from ipocast.sources.collectors.settings import Settings
from ipocast.sources.http import Client, Service

CALENDAR = "XNYS"
DAY = pd.Timedelta(days=1)
DAY_IS_OVER = pd.Timedelta(hours=20)  # vendors correct a day's bars until 20:00 in New York
SETTLES_IN = 14 * DAY  # after which a month's calendar or a quarter's index is taken as final
_NAMED = 8


@dataclass(frozen=True)
class Gap:
    """Something the folder lacks. If it `failed`, asking again may bring it."""

    table: str
    what: str
    why: str
    failed: bool = False


@dataclass(frozen=True)
class Run:
    folder: Path
    since: pd.Timestamp
    now: pd.Timestamp
    settings: Settings
    gaps: list[Gap] = field(default_factory=list)

    @property
    def today(self) -> pd.Timestamp:
        return self.now.normalize()

    @property
    def through(self) -> pd.Timestamp:
        """The last day that is over. Nothing of a later day is stored as a day's figures."""
        return (self.now - DAY_IS_OVER).normalize()

    def edition(self, period: pd.Period) -> str | None:
        """A period's reply is cached only once it has stopped changing."""
        return "final" if period.end_time + SETTLES_IN < self.through else None

    def client(self, service: Service) -> Client:
        return Client(service, self.settings.cache, wait_scale=0 if self.settings.simulated else 1)

    def stored(self, table: str) -> pd.DataFrame | None:
        """The folder's table, if it has rows."""
        path = find_table(self.folder, table)
        rows = read_table(path, table, read_config(self.folder)) if path else None
        return None if rows is None or rows.empty else rows

    def lacks(self, table: str, what: object, why: object, *, failed: bool = False) -> None:
        self.gaps.append(Gap(table, str(what), str(why), failed))


def describe(gaps: list[Gap]) -> list[str]:
    """One line for each cause, failures last."""
    groups = defaultdict(list)
    for gap in sorted(gaps, key=lambda gap: gap.failed):
        groups["Failed" if gap.failed else "Missing", gap.table, gap.why].append(gap.what)
    return [
        f"{kind}: {table} for {', '.join(names[:_NAMED])}"
        + f" and {len(names) - _NAMED:,} more" * (len(names) > _NAMED)
        + f": {why}"
        for (kind, table, why), names in groups.items()
    ]
