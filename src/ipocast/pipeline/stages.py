"""Running a stage by name. Each is imported only when it has work to do."""

from importlib import import_module
from pathlib import Path

from ipocast.core.catalog import check_task, load_task
from ipocast.core.errors import InputError
from ipocast.core.files import read_json, write_json
from ipocast.core.workspace import Workspace

STAGES = ("fingerprint", "ingest", "llm", "report", "publish")
TASK_STAGES = ("prepare", "tune", "evaluate", "explain", "moments")


def run(workspace: Workspace, stage: str, task: str | None) -> None:
    if stage not in (TASK_STAGES if task else STAGES):
        raise InputError(
            f"the stages are {', '.join(STAGES)}; and for a task, {', '.join(TASK_STAGES)}"
        )
    if task and stage != "prepare" and (needs := skipped(workspace, check_task(task))):
        _leave_empty(workspace, stage, task, needs)
        return
    arguments = [load_task(task, workspace.sections.get(task))] if task else []
    getattr(import_module(f"ipocast.pipeline.{stage}"), stage)(workspace, *arguments)


def make_moment_folders(workspace: Workspace, task: str) -> None:
    for place in (workspace.processed, workspace.models, workspace.reports):
        _keep(place(f"moments/{task}"))


def skipped(workspace: Workspace, task: str) -> str | None:
    """What the market lacks for this task, if anything."""
    needs: str | None = read_json(workspace.processed(task) / "about.json").get("skipped")
    return needs


def _leave_empty(workspace: Workspace, stage: str, task: str, needs: str) -> None:
    """DVC wants every output to exist, even a skipped task's."""
    if stage == "moments":
        make_moment_folders(workspace, task)
        return
    models, reports = workspace.models(task), workspace.reports(task)
    folders = {"tune": [models / "tuning"], "evaluate": [models / "final", reports / "figures"]}
    for folder in folders.get(stage, [reports / "shap"]):
        _keep(folder)
    if stage == "evaluate":
        for name in ("scores", "findings", "metrics"):
            write_json(reports / f"{name}.json", {})
        for name in ("holdout", "out_of_fold"):
            (reports / f"{name}.csv").write_text("model,selected\n")
    if stage == "explain":
        (models / "card.md").write_text(f"Skipped, as it needs {needs}.\n", "utf-8")


def _keep(folder: Path) -> None:
    """DVC warns of an output folder with nothing in it."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "empty.json").write_text("[]")
