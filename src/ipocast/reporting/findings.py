"""What a task has to show: sentences, tables and figures."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from ipocast.core.files import write_json
from ipocast.core.model import Frame
from ipocast.reporting.leaderboard import cell
from ipocast.reporting.style import save_figure

NUMBER = re.compile(r"[-+<\d.,%\[\] ]*")


@dataclass(frozen=True)
class Section:
    """A titled finding. Its `name` names its files."""

    name: str
    title: str
    text: str = ""
    figure: Figure | None = None
    table: Frame | None = None


@dataclass(frozen=True)
class Findings:
    sections: list[Section]
    # The answer in words, for the top of the report.
    summary: str = ""
    # Further numbers for the selected model's MLflow run.
    metrics: dict[str, float] = field(default_factory=dict)

    def save(self, path: Path, folder: Path, simulated: bool) -> None:
        """Write the words and tables as JSON, and a PNG in `folder` for each figure."""
        folder.mkdir(parents=True, exist_ok=True)
        for section in self.sections:
            if section.figure:
                save_figure(section.figure, folder / f"{section.name}.png", simulated)
        sections = [
            {
                "name": section.name,
                "title": section.title,
                "text": section.text,
                "figure": section.figure is not None,
                "table": None if section.table is None else plain(section.table),
            }
            for section in self.sections
        ]
        document = {"summary": self.summary, "metrics": self.metrics, "sections": sections}
        write_json(path, document)


def plain(table: Frame) -> dict[str, Any]:
    """A table as its column names, its rows of text, and which columns hold numbers."""
    rows = [[cell(value) for value in row] for row in table.itertuples(index=False)]
    numeric = [
        place > 0 and all(NUMBER.fullmatch(row[place]) for row in rows)
        for place in range(table.shape[1])
    ]
    return {"columns": [str(name) for name in table.columns], "rows": rows, "numeric": numeric}
