"""Every classifier's SHAP values, side by side."""

import pandas as pd

from ipocast.reporting.attribution import SHOWN
from ipocast.reporting.findings import Findings, Section
from ipocast.reporting.style import canvas
from ipocast.training.explaining import Attribution, Attributions

# The other models are explained on one in this many of the deals.
THINNING = 3


def explanations(attributions: Attributions, selected: Attribution) -> Findings | None:
    plan, task = attributions.forecaster.plan, attributions.forecaster.task
    if task.params.explain.models != "all":
        return None
    deals = attributions.sample.iloc[::THINNING]
    found = {plan.selected: selected.values.loc[deals.index]} | {
        model: attributions.of(model, deals).values
        for model in task.params.models
        if model in plan.recipes and model != plan.selected
    }
    sizes = pd.DataFrame({model: own.abs().mean() for model, own in found.items()})
    sizes = sizes.loc[sizes.mean(axis=1).sort_values(ascending=False).index, sizes.any()]
    if sizes.empty:
        return None
    shown = sizes.head(SHOWN)
    figure, axis = canvas(height=1.7 + 0.27 * len(shown))
    shades = axis.imshow(shown, cmap="Blues", aspect="auto", vmin=0)
    axis.set_xticks(range(shown.shape[1]), shown.columns, rotation=45, ha="right")
    axis.set_yticks(range(len(shown)), shown.index)
    axis.grid(False)
    figure.colorbar(shades, aspect=40, label=f"mean size of effect on {task.explained}")
    text = f"Each model's mean absolute SHAP value, over the same {len(deals)} deals."
    table = sizes.reset_index(names="Input")
    return Findings([Section("models", "What moves each classifier", text, figure, table)])
