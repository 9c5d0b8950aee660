"""A model's live record: its logged forecasts, set against the outcomes that have arrived."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ipocast.core.model import Frame
from ipocast.core.task import Task
from ipocast.market.market import Market
from ipocast.serving.ledger import Logged
from ipocast.serving.predictor import Predictor

# A deal that lists this long after it was expected to is taken to be another deal.
LONGEST_SLIP = pd.Timedelta(days=120)


@dataclass(frozen=True)
class Record:
    # Terms for the same scored examples, oldest first: the forecasts', and the baseline's.
    terms: Frame
    baseline: Frame
    dates: pd.Series
    waiting: int
    # Scored forecasts that were logged when their outcome was already public.
    replayed: int


def match(task: Task[Any], logged: Frame, examples: Frame) -> pd.Series:
    """For each logged forecast, the index of the example that it was about, where there is one."""
    event, others = task.event, [key for key in task.keys if key != task.event]
    logged = logged.assign(**{event: pd.to_datetime(logged[event]).dt.as_unit("ns")})
    left, right = logged.reset_index(names="entry"), examples.reset_index(names="example")
    pairs = left[["entry", *task.keys]].merge(right[["example", *task.keys]], on=others)
    pairs["slip"] = (pairs[f"{event}_x"] - pairs[f"{event}_y"]).abs()
    near = pairs[pairs["slip"] <= LONGEST_SLIP * int(task.slips)].sort_values("slip", kind="stable")
    # A price file with no ticker is known by its other marks, if they fit just one listing.
    marks = [*task.identity, *filter(None, [task.variant])]
    unique = right.drop_duplicates(marks, keep=False)[["example", *marks]]
    found = pd.concat([near, left[["entry", *marks]].merge(unique)]).drop_duplicates("entry")
    return found.set_index("entry")["example"].sort_index()


def live_record(logged: Logged, predictors: Mapping[int, Predictor], market: Market) -> Record:
    """Score each example's latest forecast by any of these versions, as that version meant it."""
    parts, waiting, replayed = [], 0, 0
    seen: list[tuple[Any, ...]] = []
    for version, predictor in predictors.items():
        bundle, entries = predictor.bundle, logged.examples[logged.entries["version"] == version]
        if entries.empty:
            continue
        examples = bundle.task.examples(market, market)
        found = match(bundle.task, entries, examples)
        waiting += len(entries.drop(found.index).drop_duplicates(bundle.task.subject))
        # One forecast for each listing or week counts: the last, which a user acted on; but of a
        # moment's the first, as a later one may have had little left to forecast.
        names = pd.MultiIndex.from_frame(examples.loc[found, bundle.task.subject])
        counted = ~names.duplicated("first" if bundle.task.moment else "last") & ~names.isin(seen)
        found, seen = found[counted], [*seen, *names]
        rows = examples.loc[found].set_axis(found.index)
        rows = rows[(rows["excluded"] == "") & ~predictor.in_sample(rows)]
        waiting += int(rows["known_at"].isna().sum())
        if (rows := rows[rows["known_at"].notna()]).empty:
            continue
        truth = pd.concat([rows, bundle.task.reference(bundle.examples, rows)], axis=1)
        beliefs = logged.beliefs.loc[rows.index].dropna(axis=1, how="all")
        baseline = bundle.forecaster.beliefs(bundle.forecaster.plan.baseline, rows)
        terms = bundle.task.terms(beliefs, truth)
        parts.append((terms, bundle.task.terms(baseline, truth), rows.loc[terms.index, "dated"]))
        made = pd.to_datetime(logged.entries.loc[terms.index, "logged_at"].str[:10])
        replayed += int((made > rows.loc[terms.index, "known_at"]).sum())
    if not parts:
        return Record(pd.DataFrame(), pd.DataFrame(), pd.Series(), waiting, 0)
    terms, baseline, dates = (pd.concat(column) for column in zip(*parts, strict=True))
    order = dates.sort_values(kind="stable").index
    return Record(terms.loc[order], baseline.loc[order], dates[order], waiting, replayed)
