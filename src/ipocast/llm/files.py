"""Requests and replies as files, for ChainForge and batch APIs."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ipocast.core.errors import InputError
from ipocast.core.files import FORMAT, check_format, read_json, write_json
from ipocast.core.model import Frame
from ipocast.llm.asking import estimate
from ipocast.llm.params import NAME, LlmParams
from ipocast.llm.prompt import questions, request
from ipocast.llm.records import Step
from ipocast.llm.replies import Reply, Run, judged
from ipocast.market.schemas import simplify
from ipocast.market.sheets import decode, read_bytes, read_sheet

# Columns, best first. ChainForge's export has the target's id within its prompt.
IDS, TEXTS = ("customid", "id", "prompt"), ("reply", "response")
TARGET = re.compile(r"tgt_\w+")


def batch(params: LlmParams, wanted: str, holdout: list[Step]) -> list[str]:
    """The requests of one run, as lines of an OpenAI-style batch file."""
    runs = {f"{n}@{t:g}": (e, t) for n, e in params.models.items() for t in e.applied}
    if wanted not in runs:
        raise InputError(f"--batch {wanted}: params.yaml offers {', '.join(runs) or 'no model'}")
    endpoint, temperature = runs[wanted]
    bodies = {q.target: request(endpoint, q, temperature) for q in questions(holdout, endpoint)}
    estimate(wanted, endpoint, list(bodies.values()))
    route = {"method": "POST", "url": "/v1/chat/completions"}
    return [json.dumps({"custom_id": name, **route, "body": body}) for name, body in bodies.items()]


def import_replies(folder: Path, name: str, files: Sequence[Path], targets: Frame) -> Run:
    """Keep one model's replies in `folder`, in place of any under that name."""
    if not re.fullmatch(NAME, name):
        raise InputError(f"{name!r}: a name takes up to 40 letters, digits, dots and dashes")
    replies: dict[str, Reply] = {}
    known = set(targets["id"])
    for where, label, reply in (row for file in files for row in _read(file)):
        found = TARGET.findall(label)
        if len(set(found)) != 1:
            raise InputError(f"{where}: expected the id of one target")
        if found[0] not in known:
            raise InputError(f"{where}: {found[0]} is not in the holdout: export the prompts again")
        if found[0] in replies:
            raise InputError(f"{where}: a second reply for {found[0]}: import one run at a time")
        replies[found[0]] = reply
    if not replies:
        raise InputError(f"{files[0]}: no replies")
    kept = {target: reply.model_dump(exclude_defaults=True) for target, reply in replies.items()}
    write_json(path := folder / f"{name}.json", {"format": FORMAT, "replies": kept})
    return imported(path, targets)


def imported(path: Path, targets: Frame) -> Run:
    """A target with no reply is a failure, so that leaving out hard cases gains nothing."""
    try:
        stored = read_json(path)
        version = stored["format"]
        replies = {target: Reply(**reply) for target, reply in stored["replies"].items()}
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{path} was not written by `ipocast import replies`") from error
    check_format(version, path)
    if not targets["id"].isin(replies).any():
        raise InputError(f"{path} answers another holdout: delete it, or import it again")
    absent = Reply(problem="there is no reply")
    attempts = {
        row.id: [judged(None, replies.get(row.id, absent), row.window_days)]
        for row in targets.itertuples()
    }
    return Run(name=f"llm:{path.stem}", settings={"model": "imported"}, attempts=attempts)


def _read(path: Path) -> Iterator[tuple[str, str, Reply]]:
    """Each reply in a file, with where it is and the text that holds its target's id."""
    if ".jsonl" not in path.suffixes:
        sheet = read_sheet(path, [*IDS, *TEXTS])
        for number, fault in sheet.faults.items():
            raise InputError(f"{path}, row {number}: {fault}")
        for number, cells in sheet.cells.fillna("").iterrows():
            yield _row(f"{path}, row {number}", dict(cells))
        return
    for number, line in enumerate(decode(read_bytes(path), path).split("\n"), 1):
        if line.strip():
            try:
                fields = dict(json.loads(line).items())
            except (AttributeError, ValueError) as error:
                raise InputError(f"{path}, line {number}: not a JSON object") from error
            yield _row(f"{path}, line {number}", fields)


def _row(where: str, fields: dict[str, Any]) -> tuple[str, str, Reply]:
    fields = {simplify(name): value for name, value in fields.items()}
    labels, texts = ([fields[name] for name in names if name in fields] for names in (IDS, TEXTS))
    if not (labels and texts):
        raise InputError(f"{where}: expected `id` (or `prompt`), and `reply` (or `response`)")
    label, text = str(labels[0]), texts[0]
    if "customid" not in fields or isinstance(text, str):
        return where, label, Reply(text=text if isinstance(text, str) else json.dumps(text))
    try:
        return where, label, Reply.of(text["body"])
    except (LookupError, TypeError, ValueError):
        return where, label, Reply(problem="the batch request failed")
