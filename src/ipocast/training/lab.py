"""Running fits on the pool, each at most once."""

import shutil
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from ipocast.core.files import digest, replacing
from ipocast.core.model import Frame, Model, State, Validation, blind
from ipocast.evaluation.splits import Fold

A = TypeVar("A")
B = TypeVar("B")
Pending = Callable[[], Validation]


@dataclass(frozen=True)
class Lab:
    """Labelled examples, workers, and a journal of finished fits that a rerun replays."""

    examples: Frame
    pool: Executor
    # A folder that belongs to these examples and this code, or None to keep nothing.
    journal: Path | None = None

    def validate(self, model: Model, folds: Sequence[Fold], seed: int) -> Pending:
        """Start a cross-validation, in which the model may settle choices such as its epochs."""
        groups = [folds] if model.stacked else [[fold] for fold in folds]
        return _joined([self._start(_validate, model, group, seed) for group in groups])

    def walk(self, model: Model, steps: Sequence[Fold], seed: int) -> Pending:
        """Start a separate fit for each step, with every choice fixed and no outcome in sight."""
        return _joined([self._start(_forecast, model, [step], seed) for step in steps])

    def fit(self, model: Model, seed: int) -> Future[State]:
        """Start a fit on all the examples."""
        return self.pool.submit(model.fit, model.visible(self.examples), seed)

    def _start(
        self,
        work: Callable[[Model, list[tuple[Frame, Frame]], int], Validation],
        model: Model,
        folds: Sequence[Fold],
        seed: int,
    ) -> Pending:
        rows = [(fold.train.tolist(), fold.valid.tolist()) for fold in folds]
        kind = f"{type(model).__module__}.{type(model).__name__}"
        key = digest(work.__name__, kind, model.model_dump(), rows, seed)
        path = self.journal and self.journal / f"{key}.parquet"
        if path and path.exists():
            return lambda: _read(path)
        future = self.pool.submit(_run, work, model, self.examples, folds, seed)
        if path:
            # Written the moment it ends, not when it is awaited, so that a kill loses least.
            future.add_done_callback(lambda done: _keep(done, path))
        return future.result


def open_journal(folder: Path, key: str) -> Path:
    """The journal for this data and code. Those of other data or code can never be replayed."""
    for stale in folder.glob("*"):
        if stale.name != key:
            shutil.rmtree(stale)
    return folder / key


def together(work: Callable[[A], B], items: Iterable[A]) -> list[B]:
    """Drive several independent searches at once, so that the pool is never idle."""
    threads = ThreadPoolExecutor(32)
    try:
        return list(threads.map(work, items))
    finally:
        threads.shutdown(wait=False, cancel_futures=True)


def _run(
    work: Callable[..., Validation], model: Model, examples: Frame, folds: Sequence[Fold], seed: int
) -> Validation:
    parts = [
        (model.visible(examples.loc[fold.train]), model.visible(examples.loc[fold.valid]))
        for fold in folds
    ]
    return work(model, parts, seed)


def _validate(model: Model, parts: list[tuple[Frame, Frame]], seed: int) -> Validation:
    return model.cross_validate(parts, seed)


def _forecast(model: Model, parts: list[tuple[Frame, Frame]], seed: int) -> Validation:
    [(train, valid)] = parts
    return Validation(model.predict(model.fit(train, seed), blind(valid)))


def _joined(pending: Sequence[Pending]) -> Pending:
    def join() -> Validation:
        parts = [wait() for wait in pending]
        settled: dict[str, Any] = {
            name: type(value)(np.median([part.settled[name] for part in parts]))
            for name, value in parts[0].settled.items()
        }
        beliefs = pd.concat(part.beliefs for part in parts).astype(float)
        return Validation(beliefs, settled, parts[-1].curves)

    return join


def _keep(done: Future[Validation], path: Path) -> None:
    if not done.cancelled() and not done.exception():
        result = done.result()
        beliefs = result.beliefs.copy()
        beliefs.attrs = {"settled": result.settled, "curves": result.curves}
        with replacing(path) as draft:
            beliefs.to_parquet(draft)


def _read(path: Path) -> Validation:
    beliefs = pd.read_parquet(path)
    notes, beliefs.attrs = beliefs.attrs, {}
    return Validation(beliefs, **notes)
