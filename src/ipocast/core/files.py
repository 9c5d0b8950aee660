"""Writing files safely, and naming content by its hash."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from ipocast.core.errors import InputError

# The version of everything that users store. See docs/formats.md before changing it.
FORMAT = 1


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft to write. It replaces `path` in one step, and only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_json(path: Path, value: Any, *, exact: bool = False) -> None:
    """NaN is written as null, which any reader takes, unless it must come back `exact`."""
    with replacing(path) as draft:
        draft.write_bytes(to_json(value, indent=1, inf_nan_mode="constants" if exact else "null"))


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def check_format(found: object, what: object) -> None:
    if not isinstance(found, int) or found < 1:
        raise InputError(f"{what}: {found!r} is not a format version")
    if found > FORMAT:
        raise InputError(
            f"{what} is in format {found}, and this ipocast reads up to {FORMAT}: upgrade ipocast"
        )


def digest(*values: Any) -> str:
    """A short hash of JSON values."""
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=str).encode()).hexdigest()[:16]


def digest_files(*roots: Path) -> str:
    """A short hash of files and of folders' contents, wherever they are kept."""
    return digest(
        [
            (path.relative_to(root).as_posix(), hashlib.sha256(path.read_bytes()).hexdigest())
            for root in roots
            for path in (sorted(root.rglob("*")) if root.is_dir() else [root])
            if path.is_file() and "__pycache__" not in path.parts
        ]
    )
