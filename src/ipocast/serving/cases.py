"""What a user asks about, shared out between a task's model and the models of its moments."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from ipocast.core.console import say
from ipocast.core.errors import InputError
from ipocast.core.model import Frame
from ipocast.market.market import Market
from ipocast.market.rows import report_set_aside
from ipocast.serving.ledger import Ledger
from ipocast.serving.predictor import Predictor

SHOWN = 10


@dataclass(frozen=True)
class Case:
    """Examples, and the model that forecasts them."""

    predictor: Predictor
    examples: Frame


def in_market(predictor: Predictor, market: Market, since: pd.Timestamp | None) -> list[Case]:
    """What is still open, as it stands now; or the task's own examples from a date."""
    task = predictor.bundle.task
    if needs := task.needs(market):
        raise InputError(f"{market.config.name}: a {task.name} forecast needs {needs}")
    report_set_aside(market.set_aside)
    if since is None:
        cases = _shared([Case(p, p.bundle.task.current(market)) for p in predictor.family])
    else:
        examples = task.examples(market, market)
        cases = [Case(predictor, examples[examples[task.event] >= since])]
    if outside := sum(int((case.examples["excluded"] != "").sum()) for case in cases):
        say(f"Left out: {outside:,} outside the {task.name} model's screen")
    return _usable([Case(c.predictor, c.examples[c.examples["excluded"] == ""]) for c in cases])


def in_rows(predictor: Predictor, rows: Frame, source: str, context: Market | None) -> list[Case]:
    """What raw rows describe. It is an error if none of it can be forecast."""
    if rows.empty:
        raise InputError(f"{source}: no rows to forecast")
    config = context.config if context else predictor.bundle.config
    request = predictor.bundle.task.request(rows, config, source)
    own, *others = predictor.family
    cases = [Case(p, p.bundle.task.requested(request, context)) for p in others]
    cases = [case for case in cases if len(case.examples)]
    # When moments have taken every listing, the task's own examples would only cost time.
    if not cases or sum(len(case.examples) for case in cases) < len(request.tables["ipos"]):
        cases = _shared([Case(own, own.bundle.task.requested(request, context)), *cases])
    if not any((case.examples["problem"] == "").any() for case in cases):
        raise InputError(f"{source}: {[*_problems(cases), 'nothing to forecast'][0]}")
    return _usable(cases)


def forecasts(cases: Sequence[Case], options: Mapping[str, float], ledger: Ledger | None) -> Frame:
    """One public table for all the cases, in order of date."""
    filled = [case for case in cases if len(case.examples)] or cases[:1]
    tables = [case.predictor.forecast(case.examples, options, ledger) for case in filled]
    if len(tables) == 1:
        return tables[0]
    task = cases[0].predictor.bundle.task
    order = list(dict.fromkeys([task.event, *task.subject]))
    # The widest table has the columns in their order.
    names = dict.fromkeys(name for t in sorted(tables, key=lambda t: -t.shape[1]) for name in t)
    return pd.concat(tables).sort_values(order, ignore_index=True)[list(names)]


def _shared(cases: list[Case]) -> list[Case]:
    """The task's own case first, less the examples that a moment has taken over."""
    own, *others = cases
    others = [case for case in others if len(case.examples)]
    keys, examples = list(own.predictor.bundle.task.keys), own.examples
    for case in others:
        taken = pd.MultiIndex.from_frame(case.examples[keys])
        examples = examples[~pd.MultiIndex.from_frame(examples[keys]).isin(taken)]
    return [Case(own.predictor, examples), *others]


def _problems(cases: Sequence[Case]) -> list[str]:
    keys = cases[0].predictor.bundle.task.subject
    faulty = (case.examples[case.examples["problem"] != ""] for case in cases)
    return [
        f"{' '.join(names)}: {cause}"
        for rows in faulty
        if len(rows)
        for *names, cause in rows[[*keys, "problem"]].astype("str").to_numpy()
    ]


def _usable(cases: Sequence[Case]) -> list[Case]:
    problems = _problems(cases)
    for problem in problems[:SHOWN]:
        say(f"Set aside: {problem}")
    if len(problems) > SHOWN:
        say(f"Set aside: {len(problems) - SHOWN:,} more; `ipocast check` lists the causes")
    return [
        Case(case.predictor, case.examples[case.examples["problem"] == ""].reset_index(drop=True))
        for case in cases
    ]
