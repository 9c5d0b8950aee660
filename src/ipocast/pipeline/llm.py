"""The LLM stage. Its faults wait for the end of `publish`, so that they cost no other result."""

from __future__ import annotations

import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ipocast.core.console import say
from ipocast.core.errors import InputError
from ipocast.core.files import read_json, write_json
from ipocast.core.params import validate
from ipocast.core.workspace import LLM, Workspace
from ipocast.llm.params import LlmParams
from ipocast.pipeline.stages import skipped

if TYPE_CHECKING:
    from ipocast.tracking.runs import Experiment

TASK, ERRORS = "peak", "errors.json"


def llm(workspace: Workspace) -> None:
    shutil.rmtree(folder := workspace.reports(LLM), ignore_errors=True)
    errors = []
    try:
        params = llm_params(workspace)
        if params.run or reply_files(workspace):
            from ipocast.pipeline.benchmark import benchmark

            errors = benchmark(workspace, params)
    except InputError as error:
        errors = [str(error)]
    write_json(folder / ERRORS, errors)


def llm_params(workspace: Workspace) -> LlmParams:
    return validate(LlmParams, workspace.sections.get(LLM) or {}, "params.yaml", LLM)


def reply_files(workspace: Workspace) -> list[Path]:
    return sorted(replies_folder(workspace).glob("[!.]*.json"))


def replies_folder(workspace: Workspace) -> Path:
    return workspace.home / "replies"


def check_ready(workspace: Workspace) -> None:
    if TASK not in workspace.params.tasks:
        raise InputError(f"params.yaml: the LLM benchmark needs {TASK} among the tasks")
    if not (workspace.processed(TASK) / "about.json").exists():
        raise InputError(f"there are no examples yet: run `dvc repro prepare@{TASK}`")
    if needs := skipped(workspace, TASK):
        raise InputError(f"the LLM benchmark needs {needs}")


def extension(workspace: Workspace, task: str) -> Path:
    """The folder of further rows and sections for a task. It exists only where there are some."""
    return workspace.reports(LLM) / task


def publish_llms(experiment: Experiment, folder: Path) -> Any:
    """Log the runs in an extension, if it has any, and return the scorecard with their rows."""
    if not (folder / "runs.json").exists():
        return None
    from ipocast.tracking.traces import log_llm_runs

    scores, runs = read_json(folder / "scores.json"), read_json(folder / "runs.json")
    log_llm_runs(experiment, folder, scores, runs)
    for name, run in runs.items():
        if failures := run["totals"]["failures"]:
            share = f"{failures:,} of {scores['examples']:,}"
            say(f"{name} has no valid reply for {share}, which are scored as the median baseline.")
    return scores


def raise_errors(workspace: Workspace) -> None:
    if errors := _errors(workspace):
        raise InputError(
            "\n".join(errors)
            + "\nThe LLM benchmark is unfinished, and all else is done. Replies so far are kept: "
            "mend this, and run `dvc repro` again."
        )


def forget_errors(workspace: Workspace) -> None:
    """DVC then finds the stage's output changed, and runs it again."""
    if _errors(workspace):
        (workspace.reports(LLM) / ERRORS).unlink()


def _errors(workspace: Workspace) -> list[str]:
    path = workspace.reports(LLM) / ERRORS
    return read_json(path) if path.exists() else []
