"""`reports/index.html`."""

from ipocast.core.files import read_json, replacing
from ipocast.core.workspace import Workspace
from ipocast.pipeline.llm import extension
from ipocast.reporting.page import chapter, report_page


def report(workspace: Workspace) -> None:
    abouts = {t: read_json(workspace.processed(t) / "about.json") for t in workspace.params.tasks}
    skipped = {task: about["skipped"] for task, about in abouts.items() if "skipped" in about}
    chapters = [
        chapter(workspace.reports(path), extension(workspace, path))
        for task in abouts
        if task not in skipped
        for path in (task, *workspace.moments(task))
    ]
    market = next(iter(abouts.values()))["market"]
    with replacing(workspace.reports() / "index.html") as draft:
        draft.write_text(report_page(market, chapters, skipped), "utf-8")
