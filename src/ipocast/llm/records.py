"""Listings as masked records: an opaque `id`, a `role`, and week one in words."""

import json
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ipocast.core.files import digest
from ipocast.core.model import Array, Frame, blind
from ipocast.peak.features import DAYS, WEEKLY
from ipocast.training.judging import Judge

PRICES = ("open", "high", "low", "close")
ANCHORS = ["high", "high_day", "low", "low_day"]
# With no digits or vowels, an id can look like neither a date nor a name.
LETTERS = str.maketrans("0123456789abcdef", "bcdfghjklmnpqrst")


@dataclass(frozen=True)
class Step:
    """One step of the holdout: the listings to forecast, and those that its models learn from."""

    train: Frame
    valid: Frame

    @cached_property
    def references(self) -> Frame:
        """In order of id, which says nothing of time."""
        outcomes = self.train.apply(_outcome, axis=1)
        return _records(_summaries(self.train) + outcomes, "reference", "ref").sort_values("id")

    @cached_property
    def targets(self) -> Frame:
        records = _records(_summaries(blind(self.valid)), "target", "tgt")
        return records.join(self.valid["window_days"].astype(int))

    @cached_property
    def _points(self) -> tuple[Array, Frame]:
        """Summaries as ranks among the references, so that no wild week sets the scale."""
        known, asked = _measures(self.train.loc[self.references.index]), _measures(self.valid)

        def ranks(rows: Frame) -> Frame:
            return rows.apply(lambda c: np.searchsorted(np.sort(known[c.name]), c) / len(known))

        return ranks(known).to_numpy(), ranks(asked)

    def nearest(self, target: int) -> Array:
        """The places of the references, from the most like this target's week one to the least."""
        known, asked = self._points
        distances: Array = ((known - asked.loc[target].to_numpy()) ** 2).sum(axis=1)
        return distances.argsort(kind="stable")


def steps(judge: Judge) -> list[Step]:
    """Look-ahead: a step's references are the rows that every other model was fitted on."""
    rows = judge.examples
    return [Step(rows.loc[fold.train], blind(rows.loc[fold.valid])) for fold in judge.folds]


def all_targets(holdout: list[Step]) -> Frame:
    return pd.concat(step.targets for step in holdout)


def export(holdout: list[Step]) -> list[str]:
    """Every target, after the first step's references: the only ones that all may see."""
    return [*holdout[0].references["line"], *all_targets(holdout).sort_values("id")["line"]]


def _measures(examples: Frame) -> Frame:
    """The paper's summary of week one."""
    means = {p: examples[[f"x_day{day}_{p}" for day in DAYS]].mean(axis=1) for p in PRICES}
    weekly = {name: examples[f"x_week_{name}"] for name in WEEKLY}
    return examples[ANCHORS].assign(**{f"mean_{p}": mean for p, mean in means.items()}, **weekly)


def _summaries(examples: Frame) -> pd.Series:
    # The price is as offered. A split-adjusted one would betray later reverse splits.
    return (
        _measures(examples).join(examples[["offer_price", "window_days"]]).apply(_summary, axis=1)
    )


def _summary(row: Any) -> str:
    means = ", ".join(f"{price} {row[f'mean_{price}']:z.3f}" for price in PRICES)
    return (
        f"Offer price {row.offer_price:.2f}. Seen: days 1-5 of {row.window_days:.0f}. "
        f"Mean {means}, range {row.mean_range:.3f}. "
        f"Share of closes at or above the offer {row.above_offer:.1f}. "
        f"Close slope {row.slope:z.3f}. Max before min {row.high_first:.0f}. "
        f"Up/down volume {row.up_volume:.2f}. "
        f"Max {row.high - 1:z.4f} on day {row.high_day:.0f}. "
        f"Min {row.low - 1:z.4f} on day {row.low_day:.0f}."
    )


def _outcome(row: Any) -> str:
    return (
        f" Outcome: type {row.actual_path_type:.0f}, peak {row.actual_peak_pct:z.4f} "
        f"on day {row.actual_peak_day:.0f}."
    )


def _records(texts: pd.Series, role: str, prefix: str) -> Frame:
    """An id is a hash of its text, so a reply to an old export cannot land on another listing."""
    seen: Counter[str] = Counter()
    rows = []
    for text in texts:
        seen[text] += 1
        name = f"{prefix}_{digest(text, seen[text])[:8].translate(LETTERS)}"
        rows.append((name, json.dumps({"id": name, "role": role, "text": text})))
    return pd.DataFrame(rows, texts.index, ["id", "line"])
