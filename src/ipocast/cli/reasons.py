"""A few forecasts, each with the effect of its inputs."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from ipocast.core.console import print_table
from ipocast.core.errors import InputError
from ipocast.core.model import CONTEXT, FEATURE, Frame
from ipocast.market.export import write_csv
from ipocast.serving.predictor import Predictor
from ipocast.training.explaining import Attributions

MOST_FORECASTS = 10
SHOWN = 10
PERMUTATIONS = 64


def pick(examples: Frame, keys: Sequence[str], words: Sequence[str]) -> Frame:
    """The examples that have every word among their keys."""
    names = examples[list(keys)].astype("str")
    for word in words:
        names = names[names.map(str.casefold).eq(word.casefold()).any(axis=1)]
    if names.empty and words:
        raise InputError(f"no forecast has {' and '.join(words)} as its {' or '.join(keys)}")
    if names.empty:
        raise InputError(f"nothing is open: name a past forecast by its {' or '.join(keys)}")
    if len(names) > MOST_FORECASTS:
        raise InputError(
            f"there are {len(names):,} forecasts: name one by its {' or '.join(keys)}, such as "
            f"{' '.join(names.iloc[-1])}"
        )
    return examples.loc[names.index]


def reasons(predictor: Predictor, example: Frame) -> tuple[Frame, float]:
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
    found = Attributions(bundle.forecaster, bundle.examples).of(model, known, inputs, PERMUTATIONS)
    effects = found.values.iloc[0].sort_values(key=abs, ascending=False, kind="stable")
    values = [_value(example, name, inputs[name]) for name in effects.index]
    table = pd.DataFrame({"input": effects.index, "value": values, "effect": effects.to_numpy()})
    return table, float(found.base.iloc[0])


def report(
    predictor: Predictor, examples: Frame, options: Mapping[str, float], out: Path | None
) -> None:
    task, tables = predictor.bundle.task, []
    forecasts = predictor.forecast(examples, options)
    for row, forecast in forecasts.iterrows():
        table, base = reasons(predictor, examples.loc[[row]])
        if out:
            about = forecast[[*task.keys, task.explained, "model_version", "model", "note"]]
            tables.append(table.assign(base=base, **about)[[*about.index, "base", *table.columns]])
        else:
            _print(forecasts.loc[[row]], table, base, task.keys, task.explained)
    if out:
        write_csv(pd.concat(tables), out)


def _print(forecast: Frame, table: Frame, base: float, keys: Sequence[str], explained: str) -> None:
    made = forecast.iloc[0]
    notes = [made["note"], "the model was trained on it" * bool(made["in_sample"])]
    flags = forecast.drop(columns="in_sample").select_dtypes(bool)
    answers = [f"{explained} {made[explained]:.3f}", *(f"{name} {made[name]}" for name in flags)]
    print(f"{' '.join(forecast[list(keys)].astype('str').iloc[0])}: {', '.join(answers)}")
    print("; ".join(filter(None, [f"By {made['model']}, as of {made['as_of']:%Y-%m-%d}", *notes])))
    moving = table[table["effect"] != 0]
    rows = [("a typical forecast", "", f"{base:.3f}")]
    rows += [(name, value, f"{effect:+z.3f}") for name, value, effect in moving.to_numpy()[:SHOWN]]
    if len(rest := moving["effect"].iloc[SHOWN:]):
        rows.append((f"{len(rest)} more", "", f"{rest.sum():+z.3f}"))
    print_table(["Input", "Value", "Effect"], [*rows, (explained, "", f"{made[explained]:.3f}")])
    print()


def _value(example: Frame, name: str, carriers: Sequence[str]) -> str:
    """The input as the user gave it. A group of columns or a market's state has no such value."""
    own = FEATURE + name
    if not carriers[0].startswith(own) or not all(
        c.startswith((own, CONTEXT + name)) for c in carriers
    ):
        return ""
    value = example[carriers[0]].iloc[0]
    if pd.isna(value):
        return "blank"
    if isinstance(value, str):
        return value
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
