"""A workspace's market folder, and the checked copy that `dvc repro` made of it."""

from pathlib import Path

from ipocast.core.files import digest, digest_files
from ipocast.core.workspace import Workspace
from ipocast.market.schemas import TABLES

# What a market folder may hold besides these is none of our business.
STEMS = (*TABLES, "market", "set_aside")
# Under `data/raw`, the hash of the folder that it was read from.
STAMP = "inputs/source"


def folder_digest(folder: Path) -> str:
    paths = sorted(path for path in folder.iterdir() if path.name.lower().split(".")[0] in STEMS)
    return digest(folder.resolve().name, [path.name for path in paths], digest_files(*paths))


def current_market(workspace: Workspace) -> Path:
    """The workspace's market: its copy, which is quicker to read, until the folder changes."""
    folder, stamp = workspace.market, workspace.raw / STAMP
    same = stamp.exists() and folder.is_dir() and stamp.read_text() == folder_digest(folder)
    return workspace.raw if same else folder
