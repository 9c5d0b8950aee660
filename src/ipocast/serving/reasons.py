"""Why one forecast came out as it did."""

from collections.abc import Sequence

import pandas as pd

from ipocast.core.model import CONTEXT, FEATURE, Frame
from ipocast.serving.predictor import Predictor
from ipocast.training.explaining import Attributions


def reasons(predictor: Predictor, example: Frame, permutations: int = 64) -> tuple[Frame, float]:
    """One example's inputs by the size of their effect, and the forecast that they start from."""
    bundle = predictor.bundle
    inputs = {
        name: present
        for name, carriers in bundle.task.inputs(bundle.examples).items()
        if (present := [column for column in carriers if column in example])
    }
    [model] = bundle.forecaster.chosen(example)
    # The market's table may have gained a column since the model was trained.
    known = example.filter(bundle.examples.columns)
    found = Attributions(bundle.forecaster, bundle.examples).of(model, known, inputs, permutations)
    effects = found.values.iloc[0].sort_values(key=abs, ascending=False, kind="stable")
    values = [_value(example, name, inputs[name]) for name in effects.index]
    table = pd.DataFrame({"input": effects.index, "value": values, "effect": effects.to_numpy()})
    return table, float(found.base.iloc[0])


def _value(example: Frame, name: str, carriers: Sequence[str]) -> str:
    """The input as the user gave it. A group of columns or a market's state has no such value."""
    plain = all(column.startswith((FEATURE, CONTEXT)) for column in carriers)
    if not (plain and carriers[0].startswith(FEATURE + name)):
        return ""
    value = example[carriers[0]].iloc[0]
    if pd.isna(value):
        return "blank"
    if isinstance(value, str):
        return value
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
