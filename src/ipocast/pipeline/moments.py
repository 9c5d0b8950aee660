"""A task's moments, each taken through the same steps as the task itself."""

from typing import Any

from ipocast.core.console import say
from ipocast.core.errors import InputError
from ipocast.core.task import Task
from ipocast.core.workspace import Workspace
from ipocast.pipeline.evaluate import evaluate
from ipocast.pipeline.prepare import prepare
from ipocast.pipeline.stages import make_moment_folders, skipped
from ipocast.pipeline.tune import tune


def moments(workspace: Workspace, task: Task[Any]) -> None:
    make_moment_folders(workspace, task.name)
    for moment in task.moments():
        try:
            prepare(workspace, moment)
        except InputError as error:
            # A moment needs inputs that its task does not, and must not cost the task its model.
            say(f"Skipped {error}")
            continue
        if not skipped(workspace, moment.path):
            tune(workspace, moment)
            evaluate(workspace, moment)
