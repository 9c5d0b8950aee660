"""SHAP values as a figure."""

from typing import Any

import numpy as np
import pandas as pd

from ipocast.core.model import Frame
from ipocast.core.task import Task
from ipocast.reporting.findings import Section
from ipocast.reporting.style import BLUE, GREY, canvas
from ipocast.training.explaining import Attribution

SHOWN = 15


def attribution_section(
    found: Attribution, examples: Frame, task: Task[Any], model: str
) -> Section:
    """Each input's mean effect, beside its effect on each example."""
    sizes = found.values.abs().mean().sort_values(ascending=False)
    title = f"What moves the forecasts of {model}"
    if not sizes.any():
        return Section("shap", title, f"No input changes this model's {task.explained}.")
    sizes = sizes[sizes > 0].head(SHOWN)
    figure, (bars, dots) = canvas(1, 2, 1.2 + 0.27 * len(sizes), sharey=True, width_ratios=[2, 3])
    bars.barh(sizes.index, sizes, color=BLUE)
    bars.set(xlabel=f"mean size of effect on {task.explained}", ylim=(len(sizes) - 0.4, -0.6))
    inputs = task.inputs(examples)
    jitter = np.random.default_rng(0).uniform(-0.25, 0.25, len(examples))
    for place, name in enumerate(sizes.index):
        level = pd.to_numeric(examples[inputs[name][0]], errors="coerce").rank(pct=True)
        dots.scatter(found.values[name], place + jitter, 9, GREY, alpha=level.isna() * 0.6)
        shades = dots.scatter(
            found.values[name], place + jitter, 9, level, cmap="coolwarm", vmin=0, vmax=1
        )
    dots.axvline(0, color=GREY, lw=0.8)
    dots.set(xlabel="effect on each example")
    figure.colorbar(shades, ax=dots, aspect=40).set_ticks([0, 1], labels=["low", "high"])
    text = (
        f"SHAP values for {len(examples)} examples from the holdout's period, under the model as "
        f"refitted on all the data. An example's values add up to its {task.explained}, less the "
        "average. Colour is the level of the input. They describe the model, and not causes."
    )
    return Section("shap", title, text, figure)
