"""A few forecasts, each with the effect of its inputs."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from ipocast.core.console import print_table
from ipocast.core.errors import InputError
from ipocast.core.model import Frame
from ipocast.market.export import write_csv
from ipocast.serving.cases import Case
from ipocast.serving.reasons import reasons

MOST_FORECASTS = 10
SHOWN = 10


def named(cases: Sequence[Case], words: Sequence[str]) -> list[Case]:
    """The examples that have every word among their keys."""
    found = []
    for case in cases:
        names = case.examples[case.predictor.bundle.task.subject].astype("str")
        for word in words:
            names = names[names.map(str.casefold).eq(word.casefold()).any(axis=1)]
        if len(names):
            found.append(Case(case.predictor, case.examples.loc[names.index]))
    return found


def check_few(cases: Sequence[Case], keys: Sequence[str], words: Sequence[str]) -> None:
    marks = " or ".join(keys)
    if not cases and words:
        raise InputError(f"no forecast has {' and '.join(words)} as its {marks}")
    if not cases:
        raise InputError(f"nothing is open: name a past forecast by its {marks}")
    if (count := sum(len(case.examples) for case in cases)) > MOST_FORECASTS:
        last = " ".join(cases[-1].examples[list(keys)].astype("str").iloc[-1])
        raise InputError(f"there are {count:,} forecasts: name one by its {marks}, such as {last}")


def report(cases: Sequence[Case], options: Mapping[str, float], out: Path | None) -> None:
    tables = []
    for case in cases:
        task = case.predictor.bundle.task
        forecasts = case.predictor.forecast(case.examples, options)
        for row, forecast in forecasts.iterrows():
            table, base = reasons(case.predictor, case.examples.loc[[row]])
            about = forecast[[*task.subject, task.explained, "model_version", "model", "note"]]
            tables.append(table.assign(base=base, **about)[[*about.index, "base", *table.columns]])
            if not out:
                _print(forecasts.loc[[row]], table, base, task.subject, task.explained)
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
