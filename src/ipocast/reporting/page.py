"""The report: one self-contained page."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from ipocast.core.files import read_json
from ipocast.reporting.leaderboard import trust

TEMPLATES = Environment(
    loader=PackageLoader("ipocast.reporting"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def embedded(png: bytes) -> str:
    return "data:image/png;base64," + b64encode(png).decode()


def chapter(reports: Path, extension: Path) -> dict[str, Any]:
    """A task's scores and sections, read from its folder under `reports`.

    Sections in `extension`, if it exists, replace those of their name, or follow the leaderboard.
    """
    scores, findings = read_json(reports / "scores.json"), _findings(reports, "figures")
    explained = [] if scores["moment"] else _findings(reports / "shap")["sections"]
    if extension.exists():
        further = {s["name"]: s for s in _findings(extension, "figures")["sections"]}
        board, *rest = (further.pop(s["name"], s) for s in findings["sections"])
        findings["sections"] = [board, *further.values(), *rest]
    # SHAP follows the task's own sections, and comes before the common tables at the end.
    sections = findings["sections"]
    place = next(i for i, section in enumerate(sections) if section["name"].startswith("by_"))
    return {
        **scores,
        "summary": findings["summary"],
        "trust": trust(scores),
        "sections": [*sections[:place], *explained, *sections[place:]],
    }


def _findings(folder: Path, figures: str = "") -> Any:
    findings = read_json(folder / "findings.json")
    for section in findings["sections"]:
        if section["figure"]:
            section["figure"] = embedded((folder / figures / f"{section['name']}.png").read_bytes())
    return findings


def report_page(
    market: Mapping[str, Any], chapters: Sequence[Mapping[str, Any]], skipped: Mapping[str, str]
) -> str:
    template = TEMPLATES.get_template("report.html")
    return template.render(market=market, chapters=chapters, skipped=skipped)
