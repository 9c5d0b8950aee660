"""Making a workspace."""

import json
import re
import shutil
import subprocess
from pathlib import Path

from ipocast.core.catalog import PACKAGE, TASKS
from ipocast.core.errors import InputError
from ipocast.core.files import FORMAT, replacing
from ipocast.core.workspace import DEMO, LLM

TEMPLATE = Path(__file__).with_name("template")
FILES = {
    "dvc.yaml": "dvc.yaml",
    ".dvc/config": "dvc-config",
    ".dvc/.gitignore": "dvc-gitignore",
    ".dvcignore": "dvcignore",
    ".gitignore": "gitignore",
}


def params_text(market: Path | None, preset: str) -> str:
    """A whole `params.yaml`: the common lines, then each task's preset."""
    head = (
        f"# The {preset} preset. docs/pipeline.md explains every key.\n"
        f"format: {FORMAT}\n"
        f"{_market_line(market)}\n"
        f"tasks: [{', '.join(TASKS)}]\n"
        "workers: null  # one for each core\n"
        "scheduler: null  # or a Dask scheduler's address, in place of local workers\n"
    )
    sections = [PACKAGE / task / "presets" / f"{preset}.yaml" for task in TASKS]
    sections.append(PACKAGE / LLM / "preset.yaml")
    return "\n".join([head, *(path.read_text("utf-8") for path in sections)])


def create(folder: Path, market: Path | None, preset: str) -> None:
    """Write the pipeline, and commit it, since `dvc exp run` starts from a commit."""
    if taken := [name for name in (*FILES, "params.yaml", ".git") if (folder / name).exists()]:
        raise InputError(f"{folder} already has {taken[0]}: give a new folder")
    if not shutil.which("git"):
        raise InputError("git is not installed, and DVC needs it")
    (folder / ".dvc").mkdir(parents=True, exist_ok=True)
    for name, source in FILES.items():
        shutil.copyfile(TEMPLATE / source, folder / name)
    (folder / "params.yaml").write_text(params_text(market, preset), "utf-8")
    author = ("-c", "user.name=ipocast", "-c", "user.email=ipocast@localhost")
    for command in (
        ("init", "--initial-branch=main"),
        ("add", "--force", *FILES, "params.yaml"),
        (*author, "commit", "--no-gpg-sign", "--no-verify", "-m", "Start an ipocast workspace"),
    ):
        done = subprocess.run(["git", *command], cwd=folder, capture_output=True, text=True)
        if done.returncode:
            raise InputError(f"{folder}: git failed: {done.stderr.strip()}")


def repoint(folder: Path, market: Path) -> None:
    """Change a workspace's market, and nothing else."""
    path = folder / "params.yaml"
    text = re.sub(r"(?m)^market:.*$", lambda _: _market_line(market), path.read_text("utf-8"))
    with replacing(path) as draft:
        draft.write_text(text, "utf-8")


def _market_line(market: Path | None) -> str:
    if market is None:
        return f"market: {DEMO}  # simulated; or the path of a market folder"
    return f"market: {json.dumps(str(market.resolve()), ensure_ascii=False)}"
