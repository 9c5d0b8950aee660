"""The watchlist, in the terminal and as one self-contained page."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from io import BytesIO

import pandas as pd
from matplotlib.axes import Axes

from ipocast.core.console import print_table, titled
from ipocast.core.model import Frame
from ipocast.market.config import MarketConfig
from ipocast.reporting.findings import plain
from ipocast.reporting.page import TEMPLATES, embedded
from ipocast.reporting.style import panel_figure, save_figure

# Narrow enough to be read on a phone, and two to a row on a desk.
PANEL_WIDTH = 4.8
MOST_PANELS = 40
NOTHING = "Nothing is open."


@dataclass(frozen=True)
class Part:
    heading: str
    model: str = ""
    table: Frame = field(default_factory=pd.DataFrame)
    panels: Sequence[Callable[[Axes], None]] = ()
    fault: str = ""

    @property
    def shared_note(self) -> str:
        """A note that every row has is said once."""
        notes = set(self.table.get("Note", ()))
        return str(notes.pop()) if len(notes) == 1 else ""

    @property
    def rows(self) -> Frame:
        alike = self.table.empty or self.table["Note"].nunique() == 1
        return self.table.drop(columns="Note", errors="ignore") if alike else self.table


@dataclass(frozen=True)
class Desk:
    market: MarketConfig
    today: pd.Timestamp
    replay: bool
    parts: Sequence[Part]
    record: Frame
    ages: Frame

    @property
    def title(self) -> str:
        return f"IPO desk: {titled(self.market.name, self.market.simulated)}, {self.today:%Y-%m-%d}"

    @property
    def alerts(self) -> list[str]:
        stale = ", ".join(self.ages.loc[self.ages["State"] == "stale", "Table"])
        alerts = {
            "This market is simulated, and says nothing of any real one.": self.market.simulated,
            "A replay from the data that was public on that day, by today's models. A forecast "
            "marked in sample comes from a model that has since learnt its outcome.": self.replay,
            f"Stale data: {stale}. Forecasts stand as of the data's newest day.": bool(stale),
        }
        return [alert for alert, holds in alerts.items() if holds]

    @property
    def tables(self) -> dict[str, Frame]:
        named = {"The live record": self.record, "The age of the data": self.ages}
        return {heading: table for heading, table in named.items() if len(table)}

    def print(self) -> None:
        print(self.title, *self.alerts, sep="\n")
        for part in self.parts:
            empty = NOTHING * (part.table.empty and not part.fault)
            lines = (
                part.heading,
                part.fault,
                part.model,
                part.shared_note and f"Note: {part.shared_note}",
                empty,
            )
            print("", *filter(None, lines), sep="\n")
            if len(part.table):
                print_table(list(part.rows), part.rows.to_numpy())
        for heading, table in self.tables.items():
            print(f"\n{heading}")
            print_table(list(table), table.to_numpy())

    def page(self) -> str:
        template = TEMPLATES.get_template("desk.html")
        return template.render(desk=self, plain=plain, pictures=self._pictures, nothing=NOTHING)

    def _pictures(self, part: Part) -> list[str]:
        pictures = []
        for panel in part.panels[:MOST_PANELS]:
            save_figure(panel_figure([panel], PANEL_WIDTH), png := BytesIO(), self.market.simulated)
            pictures.append(embedded(png.getvalue()))
        return pictures
