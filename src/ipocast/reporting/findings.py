"""What a task has to show: sentences, tables and figures."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from ipocast.core.files import write_json
from ipocast.core.model import Frame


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

    def save(self, folder: Path, simulated: bool) -> None:
        """Write `findings.json`, and a PNG for each figure."""
        folder.mkdir(parents=True, exist_ok=True)
        for section in self.sections:
            if section.figure:
                if simulated:
                    section.figure.supxlabel("Simulated data", x=0.99, ha="right", fontsize=8)
                section.figure.savefig(folder / f"{section.name}.png", dpi=130)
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
        write_json(folder / "findings.json", document)


def plain(table: Frame) -> dict[str, Any]:
    """A table as its column names and rows of text."""
    rows = [[cell(value) for value in row] for row in table.itertuples(index=False)]
    return {"columns": [str(name) for name in table.columns], "rows": rows}


def cell(value: object) -> str:
    """A value as a reader wants it. What is undefined is blank, never 0."""
    if value is None or value != value:
        return ""
    if isinstance(value, float):
        return f"{value:,.{0 if abs(value) >= 1000 else 2 if abs(value) >= 10 else 3}f}"
    return str(value)
