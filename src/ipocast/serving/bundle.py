"""A model as it is stored: its fits, the rows it learnt from, and its holdout forecasts."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from ipocast.core.catalog import load_task
from ipocast.core.files import FORMAT, check_format, read_json, write_json
from ipocast.core.model import Frame, columns
from ipocast.core.task import Task
from ipocast.market.config import MarketConfig
from ipocast.market.market import Market
from ipocast.training.forecaster import Forecaster

if TYPE_CHECKING:
    from ipocast.training.results import Results


def save_bundle(folder: Path, results: Results, market: Market, code: str) -> None:
    task, truth = results.judge.task, results.judge.truth
    manifest = {
        "format": FORMAT,
        "code": code,
        "task": task.name,
        "moment": task.moment,
        "params": task.params.model_dump(mode="json"),
        "market": results.market.model_dump(mode="json"),
        "holdout": results.scores["holdout"],
        "memo": task.remember(results),
    }
    write_json(folder / "manifest.json", manifest)
    results.forecaster.save(folder)
    results.lab.examples.to_parquet(folder / "examples.parquet")
    truth[columns(truth, "ref_")].to_parquet(folder / "reference.parquet")
    (folder / "holdout").mkdir(exist_ok=True)
    for name in results.plan.registered:
        results.beliefs[name].to_parquet(folder / "holdout" / f"{name}.parquet")
    if not task.moment:
        sample = request_rows(task, market, results.lab.examples.tail(1))
        sample.to_parquet(folder / "request.parquet", index=False)


def request_rows(task: Task[Any], market: Market, examples: Frame) -> Frame:
    """The examples' raw rows, typed as the registered model's signature has them."""
    rows = task.rows(market, examples)
    kinds = {f.name: f.kind_in(rows) for f in task.fields(market.config) if f.name in rows}
    typed = rows[list(kinds)].reset_index(drop=True)
    return typed.astype(
        {name: float if kind == "double" else "str" for name, kind in kinds.items()}
    )


@dataclass(frozen=True)
class Bundle:
    folder: Path

    @cached_property
    def manifest(self) -> dict[str, Any]:
        manifest: dict[str, Any] = read_json(self.folder / "manifest.json")
        check_format(manifest["format"], "the model")
        return manifest

    @cached_property
    def task(self) -> Task[Any]:
        task = load_task(self.manifest["task"], self.manifest["params"], self.manifest["moment"])
        task.memo = self.manifest.get("memo", {})
        return task

    @cached_property
    def config(self) -> MarketConfig:
        return MarketConfig(**self.manifest["market"])

    @cached_property
    def forecaster(self) -> Forecaster:
        return Forecaster.load(self.task, self.folder)

    @cached_property
    def moments(self) -> list[Bundle]:
        """The models of the task's other moments, which a registered version carries within."""
        return [Bundle(folder) for folder in sorted(self.folder.glob("moments/*"))]

    @cached_property
    def examples(self) -> Frame:
        """Every example that the model was trained on."""
        return pd.read_parquet(self.folder / "examples.parquet")

    @cached_property
    def truth(self) -> Frame:
        """The holdout's examples, with their outcomes and naive forecasts."""
        reference = pd.read_parquet(self.folder / "reference.parquet")
        return pd.concat([self.examples.loc[reference.index], reference], axis=1)

    def holdout(self, model: str) -> Frame:
        """The beliefs that a model held on the holdout, before it was refitted on it."""
        return pd.read_parquet(self.folder / "holdout" / f"{model}.parquet")

    @cached_property
    def trained(self) -> pd.MultiIndex:
        names = list(self.task.identity)
        return pd.MultiIndex.from_frame(
            pd.read_parquet(self.folder / "examples.parquet", columns=names).drop_duplicates()
        )

    @cached_property
    def request(self) -> Frame:
        """Raw rows that the model can forecast."""
        return pd.read_parquet(self.folder / "request.parquet")
