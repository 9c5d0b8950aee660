"""The first stage: hashes of what DVC cannot watch. It runs every time, so it imports little."""

from ipocast.core.catalog import PACKAGE, TASKS
from ipocast.core.errors import InputError
from ipocast.core.files import digest, digest_files
from ipocast.core.workspace import LLM, Workspace
from ipocast.market.source import folder_digest
from ipocast.pipeline.llm import forget_errors, reply_files

READING = ("core", "market", "pipeline/ingest.py")
LEARNING = (
    "evaluation",
    "training",
    "reporting",
    "serving/bundle.py",
    *(f"pipeline/{stage}.py" for stage in ("prepare", "tune", "evaluate", "explain", "moments")),
    "pipeline/scores.py",
)


def fingerprint(workspace: Workspace) -> None:
    if (source := workspace.source) and not source.is_dir():
        raise InputError(f"params.yaml: market: {source}: no such market folder")
    data = source and folder_digest(source)
    reading, learning = _code(*READING), _code(*LEARNING)
    prints = {task: digest(reading, learning, _code(task)) for task in TASKS}
    prints["market"] = digest(data, reading, _code(*(f"{task}/task.py" for task in TASKS)))
    prints["report"] = _code("reporting", "pipeline/report.py")
    replies = {path.name: digest_files(path) for path in reply_files(workspace)}
    prints[LLM] = digest(_code(LLM, "pipeline/llm.py", "pipeline/benchmark.py"), replies)
    forget_errors(workspace)
    for name, value in prints.items():
        workspace.fingerprint(name).parent.mkdir(parents=True, exist_ok=True)
        workspace.fingerprint(name).write_text(value)


def _code(*parts: str) -> str:
    return digest_files(*(PACKAGE / part for part in parts))
