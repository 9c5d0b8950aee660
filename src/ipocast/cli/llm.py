"""`prompts` and `import replies`: the LLM benchmark through files."""

from pathlib import Path
from typing import Annotated

import typer

from ipocast.cli.importing import commands as importers
from ipocast.core.console import say
from ipocast.core.errors import InputError

app = typer.Typer()


@app.command()
def prompts(
    out: Annotated[Path | None, typer.Option(metavar="FILE", dir_okay=False)] = None,
    template: Annotated[
        bool, typer.Option("--template", help="Write the prompt that the records go into.")
    ] = False,
    batch: Annotated[
        str | None,
        typer.Option(metavar="MODEL@TEMPERATURE", help="Write whole requests for a batch API."),
    ] = None,
) -> None:
    """Write the masked JSONL records of the LLM benchmark."""
    from ipocast.core.files import read_json, replacing
    from ipocast.core.workspace import Workspace
    from ipocast.llm import files, prompt, records
    from ipocast.pipeline.benchmark import holdout_of
    from ipocast.pipeline.llm import TASK, llm_params

    if template and batch:
        raise InputError("give --template or --batch, not both")
    if template:
        lines = [prompt.TEMPLATE]
    else:
        workspace = Workspace.find()
        holdout = records.steps(holdout_of(workspace))
        lines = (
            files.batch(llm_params(workspace), batch, holdout) if batch else records.export(holdout)
        )
        simulated = read_json(workspace.processed(TASK) / "about.json")["market"]["simulated"]
        say(f"{len(lines):,} {'simulated ' * simulated}{'requests' if batch else 'records'}")
    if out is None:
        print(*lines, sep="\n")
        return
    with replacing(out) as draft:
        draft.write_text("\n".join(lines) + "\n", "utf-8", newline="\n")


@importers.command()
def replies(
    name: Annotated[str, typer.Argument(help="Names the leaderboard's row.")],
    files: Annotated[list[Path], typer.Argument(help="JSONL, CSV or Excel.")],
) -> None:
    """One LLM's replies to the exported prompts. They go in the workspace."""
    from ipocast.core.workspace import Workspace
    from ipocast.llm.files import import_replies
    from ipocast.llm.records import all_targets, steps
    from ipocast.pipeline.benchmark import holdout_of
    from ipocast.pipeline.llm import replies_folder

    workspace = Workspace.find()
    targets = all_targets(steps(holdout_of(workspace)))
    run = import_replies(replies_folder(workspace), name, files, targets)
    for target, [attempt] in run.attempts.items():
        if attempt.fault:
            say(f"{target} will be scored as the median baseline: {attempt.fault}")
    valid = len(targets) - run.failures
    print(f"{run.name}: {valid:,} valid replies for {len(targets):,} targets. Run `dvc repro`.")
