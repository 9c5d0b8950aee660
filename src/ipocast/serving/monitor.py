"""Is a model's live record keeping the promise of its holdout?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

from ipocast.core.files import digest
from ipocast.core.metric import arrays
from ipocast.core.model import Frame
from ipocast.evaluation.drift import drift
from ipocast.evaluation.uncertainty import Sample
from ipocast.market.market import Market
from ipocast.serving.bundle import Bundle
from ipocast.serving.choosing import predictor_for, version_for
from ipocast.serving.ledger import Ledger, Logged
from ipocast.serving.predictor import Predictor
from ipocast.serving.record import Record, live_record
from ipocast.tracking import records
from ipocast.tracking.promotion import History
from ipocast.tracking.registry import Registry
from ipocast.tracking.runs import Experiment

LEAST_OUTCOMES = 20
# Two one-sided tests share a 5% chance of a false alarm.
LEVEL = 0.025
RESAMPLES = 2000
Verdict = Literal["holding", "decayed", "too few to tell"]


@dataclass(frozen=True)
class Health:
    predictor: Predictor
    verdict: Verdict
    reason: str
    record: Record
    # By metric: live, the baseline's on the same examples, and the holdout's.
    scores: Frame
    drift: Frame
    p_values: dict[str, float] = field(default_factory=dict)


def line_of(registry: Registry, number: int | None = None) -> list[Predictor]:
    """One version or, by default, the current one and all the champions before it."""
    past = [] if number else [move.after for move in reversed(History(registry).moves())]
    existing = {int(version.version) for version in registry.versions()}
    line = [version_for(registry, None, number), *(n for n in past if n and n in existing)]
    return [predictor_for(registry, n) for n in dict.fromkeys(line)]


def examine(line: Sequence[Predictor], ledger: Ledger, market: Market) -> list[Health]:
    """The health of the task's own forecasts, and of each moment's that has any in the log."""
    found = []
    for current in line[0].family:
        logged = ledger.read(current.name)
        if current is line[0] or len(logged.entries):
            same = {p.version: p for old in line for p in old.family if p.name == current.name}
            found.append(_health(current, same, logged, market))
    return found


def _health(
    current: Predictor, line: Mapping[int, Predictor], logged: Logged, market: Market
) -> Health:
    bundle, record = current.bundle, live_record(logged, line, market)
    inputs = logged.examples[logged.entries["version"].isin(list(line))]
    moved = pd.DataFrame(columns=["input", "distance", "drifted"])
    if len(inputs):
        moved = drift(bundle.truth, inputs.drop_duplicates(bundle.task.subject, keep="last"))
    p_values = decay_tests(bundle, record) if len(record.terms) >= LEAST_OUTCOMES else {}
    verdict, reason = _verdict(bundle, record, p_values)
    return Health(current, verdict, reason, record, _scores(bundle, record), moved, p_values)


def decay_tests(bundle: Bundle, record: Record) -> dict[str, float]:
    """One-sided bootstrap p-values for three claims about the live selection score."""
    task, metric = bundle.task, bundle.task.metrics[0]
    promised = task.terms(bundle.holdout(bundle.forecaster.plan.selected), bundle.truth)
    then = Sample(bundle.truth.loc[promised.index, "dated"], task.unit, RESAMPLES, seed=0)
    now = Sample(record.dates, task.unit, RESAMPLES, seed=1)
    live = now.bootstrap(metric, arrays(record.terms))
    holdout = then.bootstrap(metric, arrays(promised))
    baseline = now.bootstrap(metric, arrays(record.baseline))
    sign = 1 if metric.better == "higher" else -1
    leads = {
        "worse_than_holdout": holdout - live,
        "worse_than_baseline": baseline - live,
        "better_than_baseline": live - baseline,
    }
    return {
        claim: float((1 + np.sum(~(sign * lead > 0))) / (1 + RESAMPLES))
        for claim, lead in leads.items()
    }


def _verdict(bundle: Bundle, record: Record, p_values: dict[str, float]) -> tuple[Verdict, str]:
    if not p_values:
        count = len(record.terms)
        return "too few to tell", f"It has {count} of the {LEAST_OUTCOMES} outcomes needed."
    shown = {claim for claim, p_value in p_values.items() if p_value < LEVEL}
    baseline = f"the {bundle.forecaster.plan.baseline} baseline"
    verdict: Verdict = "holding"
    if "worse_than_baseline" in shown:
        verdict, finding = "decayed", f"is worse than that of {baseline}"
    elif "worse_than_holdout" not in shown:
        finding = "is not shown to have fallen behind"
    elif "better_than_baseline" in shown:
        # A hard spell, such as a boom, worsens every model's score. That is no decay.
        finding = f"is worse than on its holdout, but still clearly better than that of {baseline}"
    else:
        verdict, finding = "decayed", f"is worse than on its holdout, with no lead on {baseline}"
    tests = ", ".join(f"{claim.replace('_', ' ')} {p:.3f}" for claim, p in p_values.items())
    label = bundle.task.metrics[0].label
    return verdict, f"{label} {finding}.\nOne-sided p-values, at a level of {LEVEL}: {tests}."


def _scores(bundle: Bundle, record: Record) -> Frame:
    promise = bundle.manifest["holdout"][bundle.forecaster.plan.selected]
    live, baseline = arrays(record.terms), arrays(record.baseline)
    rows = [
        (m.name, m.label, m.value(live), m.value(baseline), promise[m.name])
        for m in bundle.task.metrics
        if m.headline and len(record.terms)
    ]
    return pd.DataFrame(rows, columns=["name", "metric", "live", "baseline", "holdout"]).set_index(
        "name"
    )


def log_health(registry: Registry, health: Health) -> None:
    """Add a run for this state of the record. Monitoring the same state again adds nothing."""
    bundle = health.predictor.bundle
    metrics: dict[str, float] = {
        "outcomes": len(health.record.terms),
        "waiting": health.record.waiting,
    }
    metrics |= {"drifted_inputs": int(health.drift["drifted"].sum())}
    metrics |= {f"p_{name}": p for name, p in health.p_values.items()}
    for column, prefix in (("live", "live_"), ("baseline", "live_baseline_")):
        metrics |= health.scores[column].add_prefix(prefix).to_dict()
    key, config = digest(health.predictor.title, metrics, health.drift.to_dict()), bundle.config
    origin = records.Origin(
        market=config.name,
        simulated=config.simulated,
        task=bundle.task.name,
        moment=bundle.task.moment,
        data=key,
        code=bundle.manifest["code"],
    )
    tags = {
        "kind": "monitor",
        "verdict": health.verdict,
        "mlflow.note.content": f"{health.predictor.title}. {health.reason}",
    }
    run = records.Record(key, f"monitor: {health.verdict}", metrics=metrics, tags=tags)
    Experiment(registry.store, origin).log(run)
