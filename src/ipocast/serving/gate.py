"""The evidence that a version must show to become the champion."""

import os
import subprocess
import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ipocast.core.errors import InputError, RefusedError
from ipocast.core.metric import Metric, arrays
from ipocast.core.model import Frame
from ipocast.core.workspace import Workspace
from ipocast.evaluation.uncertainty import Sample
from ipocast.market.source import current_market
from ipocast.reporting.leaderboard import cell
from ipocast.serving.bundle import Bundle
from ipocast.serving.choosing import predictor_for, registry_for, version_for
from ipocast.serving.predictor import Predictor
from ipocast.tracking.promotion import History
from ipocast.tracking.registry import CHALLENGER, CHAMPION, Registry

LEAST_SHARED = 30
# A version may have this much more loss than the champion, at 95% confidence, and no more.
MARGIN = 0.05


@dataclass(frozen=True)
class Check:
    passed: bool
    evidence: str

    def __str__(self) -> str:
        return f"{'pass' if self.passed else 'FAIL'}: {self.evidence}"


def promote(workspace: Workspace, task: str, number: int | None, force: bool, reason: str) -> None:
    registry = registry_for(workspace, task)
    # Held throughout, so that the champion that was compared with is the one that is replaced.
    with registry.store.lock:
        number = version_for(registry, CHALLENGER if number is None else None, number)
        candidate, champion = predictor_for(registry, number), registry.aliases.get(CHAMPION)
        print(f"{candidate.title}:")
        if champion == number:
            print("It is the champion already.")
            return
        checks = [beats_baseline(candidate.bundle)]
        if champion is not None:
            checks.append(_matches(candidate, predictor_for(registry, champion), workspace))
        checks.append(loads(registry, number))
        print(*checks, sep="\n")
        passed = all(check.passed for check in checks)
        if not (passed or force):
            raise RefusedError(
                f"version {number} is not promoted; --force overrides, on the record"
            )
        why = " ".join([reason, *(f"[{check}]" for check in checks)]).strip()
        print(
            History(registry)
            .move("promotion" if passed else "forced promotion", number, why)
            .outcome
        )


def beats_baseline(bundle: Bundle) -> Check:
    metric, plan = bundle.task.metrics[0], bundle.forecaster.plan
    own, base = (
        bundle.manifest["holdout"][name][metric.name] for name in (plan.selected, plan.baseline)
    )
    return Check(
        None not in (own, base) and metric.cost(own) <= metric.cost(base),
        f"{metric.label} on its holdout is {cell(own)}, against {cell(base)} for {plan.baseline}, "
        f"the best baseline in cross-validation ({metric.better} is better)",
    )


def _matches(candidate: Predictor, champion: Predictor, workspace: Workspace) -> Check:
    try:
        theirs = out_of_sample(champion, candidate.bundle.truth, workspace)
    except InputError as error:
        return Check(False, f"the champion's forecasts for newer examples are lacking: {error}")
    return no_worse(candidate.bundle, theirs, champion.version)


def out_of_sample(model: Predictor, wanted: Frame, workspace: Workspace) -> Frame:
    """A model's beliefs about those of the wanted examples that it had not learnt from.

    They are its stored holdout beliefs, and fresh ones for examples newer than its training data.
    """
    bundle, keys = model.bundle, list(model.bundle.task.keys)
    selected = bundle.forecaster.plan.selected

    def aligned(beliefs: Frame, examples: Frame) -> Frame:
        pairs = (
            examples[keys].reset_index(names="own").merge(wanted[keys].reset_index(names="place"))
        )
        return beliefs.loc[pairs["own"]].set_axis(pairs["place"])

    parts = [aligned(bundle.holdout(selected), bundle.truth)]
    trained_through = bundle.examples["known_at"].max()
    newer = wanted[(wanted["known_at"] > trained_through) & ~model.in_sample(wanted)]
    if len(newer):
        market = model.open(current_market(workspace))
        examples = bundle.task.examples(market, market).merge(newer[keys])
        if len(examples := examples[examples["problem"] == ""]):
            parts.append(aligned(bundle.forecaster.served(examples), examples))
    return pd.concat(parts).sort_index()


def no_worse(bundle: Bundle, theirs: Frame, champion: int) -> Check:
    """A one-sided test that the version's loss is within the margin of the champion's."""
    task, truth = bundle.task, bundle.truth.loc[theirs.index]
    ours = bundle.holdout(bundle.forecaster.plan.selected).loc[theirs.index]
    terms = [task.terms(beliefs, truth) for beliefs in (ours, theirs)] if len(truth) else []
    shared = f"out-of-sample {task.unit} shared with the champion, version {champion}"
    if (count := len(terms[0]) if terms else 0) < LEAST_SHARED:
        return Check(False, f"there are {count} {shared}, and {LEAST_SHARED} are needed")
    loss = task.metrics[0].loss
    assert loss is not None
    losses = {"ours": loss(arrays(terms[0])), "theirs": loss(arrays(terms[1]))}
    excess = Metric("excess", "", lambda t: t["ours"].sum() / t["theirs"].sum() - 1)
    sample = Sample(truth.loc[terms[0].index, "dated"], task.unit, 2000, task.params.seed)
    bound = float(np.quantile(sample.bootstrap(excess, losses), 0.95))
    return Check(
        bound <= MARGIN,
        f"on {count} {shared}, its loss is {excess.value(losses):+z.1%} against the champion's, "
        f"and at most {bound:+z.1%} at 95% confidence; the margin is {MARGIN:+.0%}",
    )


def loads(registry: Registry, number: int) -> Check:
    command = [sys.executable, "-m", "ipocast.serving.probe", f"models:/{registry.name}/{number}"]
    environment = os.environ | {"MLFLOW_TRACKING_URI": registry.store.uri}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    if done.returncode:
        cause = (done.stderr.strip().splitlines() or ["no message"])[-1]
        return Check(False, f"it does not load and forecast in a fresh process: {cause[:300]}")
    return Check(True, "it loads and forecasts in a fresh process")
