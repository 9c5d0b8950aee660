"""Calibrating and scoring out-of-sample beliefs over a set of folds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from ipocast.core.metric import arrays
from ipocast.core.model import Array, Frame, blind
from ipocast.core.task import Task
from ipocast.evaluation.splits import Fold


@dataclass(frozen=True)
class Judge:
    task: Task[Any]
    examples: Frame
    folds: Sequence[Fold]

    @cached_property
    def truth(self) -> Frame:
        """The validation rows, each with the naive forecasts made from its own training part."""
        references = pd.concat(
            self.task.reference(self.examples.loc[fold.train], self.examples.loc[fold.valid])
            for fold in self.folds
        )
        return pd.concat([self.examples.loc[references.index], references], axis=1)

    def calibration(self, history: Frame, known: Array, correct: bool) -> dict[str, Any]:
        """The calibration learnt from those out-of-sample beliefs whose outcome is `known`."""
        past = history[history.index.isin(known)].sort_index()
        return self.task.calibrate(past, self.examples.loc[past.index], correct)

    def adjusted(self, history: Frame, correct: bool) -> Frame:
        """Each fold's beliefs, corrected from the beliefs that lie in its training part.

        A fold's training part is purged, so no correction has seen the fold that it corrects.
        """
        return pd.concat(
            self.task.adjust(
                history.loc[fold.valid],
                blind(self.examples.loc[fold.valid]),
                self.calibration(history, fold.train, correct),
            )
            for fold in self.folds
        )

    def terms(self, beliefs: Frame) -> Frame:
        return self.task.terms(beliefs, self.truth.loc[beliefs.index])

    def scores(self, terms: Frame) -> dict[str, float]:
        columns = arrays(terms)
        return {metric.name: metric.value(columns) for metric in self.task.metrics}

    def fold_scores(self, terms: Frame) -> list[dict[str, float]]:
        parts = (terms[terms.index.isin(fold.valid)] for fold in self.folds)
        return [self.scores(part) for part in parts if len(part)]

    def cost(self, terms: Frame) -> float:
        """The selection score, turned so that lower is better."""
        selection = self.task.metrics[0]
        return selection.cost(selection.value(arrays(terms)))
