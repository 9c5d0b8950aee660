"""Every model's holdout scores, with intervals, paired tests and breakdowns."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from ipocast.core.metric import Metric, arrays
from ipocast.core.model import Frame
from ipocast.evaluation.sizes import size_bands, size_cuts
from ipocast.evaluation.uncertainty import Sample, interval


def scorecard(
    metrics: Sequence[Metric],
    terms: Mapping[str, Frame],
    sample: Sample,
    pairs: Sequence[tuple[str, str]],
    groups: Mapping[str, pd.Series],
) -> dict[str, Any]:
    """`holdout` and `intervals` by model and metric, and lists of `tests` and `breakdowns`."""
    columns = {model: arrays(frame) for model, frame in terms.items()}
    headline = [metric for metric in metrics if metric.headline]
    values = {model: {m.name: m.value(t) for m in metrics} for model, t in columns.items()}
    draws = {
        model: {m.name: sample.bootstrap(m, t) for m in headline} for model, t in columns.items()
    }
    tests = []
    for model, against in pairs:
        for metric in (m for m in headline if m.better):
            gaps = draws[model][metric.name] - draws[against][metric.name]
            test, p_value = sample.compare(metric, columns[model], columns[against], gaps)
            tests.append(
                {
                    "model": model,
                    "against": against,
                    "metric": metric.name,
                    "difference": values[model][metric.name] - values[against][metric.name],
                    "interval": interval(gaps),
                    "test": test,
                    "p_value": p_value,
                }
            )
    breakdowns = [
        {"by": by, "group": str(group), "model": model, "examples": len(part)}
        | {metric.name: metric.value(arrays(part)) for metric in headline}
        for by, labels in groups.items()
        for model, frame in terms.items()
        for group, part in frame.groupby(labels.loc[frame.index], observed=True)
    ]
    return {
        "examples": len(sample.dates),
        "holdout": values,
        "intervals": {m: {k: interval(d) for k, d in by.items()} for m, by in draws.items()},
        "tests": tests,
        "breakdowns": breakdowns,
    }


def common_groups(truth: Frame, development: Frame) -> dict[str, pd.Series]:
    """Years, and deal sizes cut at the development period's thirds."""
    groups = {"year": truth["dated"].dt.year}
    if "deal_size" in truth and (cuts := size_cuts(development["deal_size"])):
        groups["deal size"] = size_bands(truth["deal_size"], cuts)
    return groups
