"""`models`, `promote` and `rollback`."""

import json
from typing import Annotated

import typer

from ipocast.cli import options
from ipocast.core.console import say

app = typer.Typer()


@app.command()
def models(as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False) -> None:
    """List the registered versions, with their aliases and holdout scores."""
    from ipocast.core.console import print_table, titled
    from ipocast.core.workspace import Workspace
    from ipocast.reporting.leaderboard import cell
    from ipocast.tracking.registry import inventory
    from ipocast.tracking.store import Store

    versions = inventory(Store(Workspace.find(), create=True))
    if as_json:
        print(json.dumps(versions, indent=1))
    elif not versions:
        say("No model is registered yet: run `dvc repro`.")
    else:
        rows = [
            [
                titled(v["name"], v["simulated"]),
                v["version"],
                ", ".join(v["aliases"]),
                v["model"],
                v["trained_through"],
                f"{v['selection']} {cell(v['metrics'].get(v['selection']))}",
            ]
            for v in versions
        ]
        print_table(["name", "version", "aliases", "model", "trained through", "holdout"], rows)


@app.command()
def promote(
    task: options.TaskName,
    version: Annotated[int | None, typer.Option(show_default="the challenger")] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Override a refusal. It is recorded.")
    ] = False,
    reason: Annotated[str, typer.Option(help="Why, for the record.")] = "",
) -> None:
    """Make a version the champion, if the evidence supports it."""
    from ipocast.core.workspace import Workspace
    from ipocast.serving import gate

    gate.promote(Workspace.find(), task, version, force, reason)


@app.command()
def rollback(
    task: options.TaskName,
    reason: Annotated[str, typer.Option(help="Why, for the record.")] = "",
) -> None:
    """Undo the last move of the champion."""
    from ipocast.core.workspace import Workspace
    from ipocast.serving.choosing import registry_for
    from ipocast.tracking.promotion import History

    print(History(registry_for(Workspace.find(), task)).rollback(reason).outcome)


@app.command()
def history(task: options.TaskName) -> None:
    """Show every move of the champion: who, when and why."""
    from ipocast.core.console import print_table
    from ipocast.core.workspace import Workspace
    from ipocast.serving.choosing import registry_for
    from ipocast.tracking.promotion import History

    moves = History(registry_for(Workspace.find(), task)).moves()
    rows = [[m.when, m.who, m.kind, m.before or "", m.after or "", m.why] for m in moves]
    print_table(["when", "who", "move", "from", "to", "why"], rows)
