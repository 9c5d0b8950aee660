"""A task's labelled examples, split into development rows and the holdout."""

from typing import Any

import pandas as pd

from ipocast.core.console import say
from ipocast.core.errors import InputError
from ipocast.core.files import digest_files, write_json
from ipocast.core.model import Frame
from ipocast.core.task import Task
from ipocast.core.workspace import Workspace
from ipocast.evaluation.splits import cross_validation
from ipocast.market.reader import read_market
from ipocast.training.holdout import development, labelled


def prepare(workspace: Workspace, task: Task[Any]) -> None:
    folder = workspace.processed(task.path)
    for part in (task, *task.moments()):
        part.candidates()
    market = read_market(workspace.raw, task.tables)
    about: dict[str, Any] = {"market": market.config.model_dump(mode="json")}
    folder.mkdir(parents=True, exist_ok=True)
    if needs := task.needs(market):
        say(f"{task.title}: skipped, as it needs {needs}")
        write_json(folder / "about.json", about | {"skipped": needs})
        pd.DataFrame().to_parquet(folder / "development.parquet")
        return
    everything = task.examples(market, market)
    screened = everything[everything["excluded"] == ""]
    examples, given = labelled(everything, market.config.holdout_from), "holdout" in everything
    if len(examples) and not examples["holdout"].any():
        raise InputError(
            f"{task.title}: the holdout is empty, as the newest known outcome is dated "
            f"{examples['dated'].max():%Y-%m-%d}: set an earlier holdout_from in market.yaml"
        )
    chosen_on = development(examples, given)
    try:
        cross_validation(chosen_on, task.params.folds)
    except InputError as error:
        raise InputError(f"{task.title}: {error}") from error
    # The name makes another market's identical rows a study of their own.
    chosen_on.attrs = {"market": market.config.name, "simulated": market.config.simulated}
    chosen_on.to_parquet(folder / "development.parquet")
    examples.to_parquet(folder / "examples.parquet")
    unlabelled = screened[screened["known_at"].isna()]
    unlabelled[[*task.keys, "unlabelled"]].to_parquet(folder / "unlabelled.parquet", index=False)
    about |= {
        "given": given,
        "data": digest_files(folder / "examples.parquet"),
        "screened_out": len(everything) - len(screened),
        "coverage": _coverage(screened),
    }
    write_json(folder / "about.json", about)
    parts = chosen_on, examples[examples["holdout"]], unlabelled
    tuned, held, unknown = (len(_primary(rows)) for rows in parts)
    counts = f"{tuned:,} {task.unit} to tune on, {held:,} in the holdout, {unknown:,} unlabelled"
    say(f"{task.title}: {counts}")


def _primary(examples: Frame) -> Frame:
    """One row for each listing or week."""
    return examples[examples["primary"]] if "primary" in examples else examples


def _coverage(screened: Frame) -> list[dict[str, int]]:
    screened = _primary(screened)
    years = screened["known_at"].notna().groupby(screened["dated"].dt.year)
    return [
        {"year": int(year), "labelled": int(known.sum()), "unlabelled": int((~known).sum())}
        for year, known in years
    ]
