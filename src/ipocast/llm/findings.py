"""The LLM benchmark's part of the report."""

from collections.abc import Sequence

import pandas as pd

from ipocast.llm.replies import Run
from ipocast.reporting.findings import Findings, Section
from ipocast.reporting.leaderboard import Scores
from ipocast.reporting.scoreboard import frame_findings

# The common sections that list every model, and so are drawn again with the LLMs' rows.
REDRAWN = ("leaderboard", "tests", "all")
TITLE = "The LLM benchmark"
TEXT = (
    "Each LLM saw a masked summary of the listing's first week, and of listings that the other "
    "models were fitted on, with their outcomes. It forecast only the peak, its day and the type, "
    "so its other scores are blank. It has no cross-validation score, and is never selected. A "
    "failure is a listing with no valid reply, and is scored as the median baseline. Masking "
    "cannot rule out that a model remembers a listing from its own training."
)


def findings(scores: Scores, runs: Sequence[Run], errors: Sequence[str]) -> Findings:
    notes = [f"Not scored: {error}." for error in errors]
    if not runs:
        return Findings([Section("llm", TITLE, " ".join(notes))])
    if any("temperature" not in run.settings for run in runs):
        notes.insert(0, "What an imported model was really shown cannot be checked.")
    own = Section("llm", TITLE, " ".join([TEXT, *notes]), table=pd.DataFrame(map(_row, runs)))
    sections = frame_findings(scores, Findings([own])).sections
    return Findings([section for section in sections if section.name in (*REDRAWN, own.name)])


def _row(run: Run) -> dict[str, str]:
    settings, totals = run.settings, run.totals
    row = {"Run": run.name, "Model": settings["model"]}
    row["Failures"] = f"{run.failures:,} of {len(run.attempts):,}"
    asked = dict.fromkeys(["Temperature applied", "References", "Retries", "Tokens", "Dollars"], "")
    if "temperature" in settings:
        sizes = dict.fromkeys(f"{settings[f'{end}_references']:,}" for end in ("fewest", "most"))
        cells = (
            f"{settings['temperature']:g}",
            "-".join(sizes),
            f"{totals['retries']:,}",
            f"{totals['input_tokens'] + totals['output_tokens']:,}",
            f"{totals['dollars']:,.2f}",
        )
        asked = dict(zip(asked, cells, strict=True))
    return row | asked
