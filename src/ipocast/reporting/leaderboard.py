"""A scorecard as tables and sentences. This runs on every `dvc repro`, so it imports little."""

from collections.abc import Mapping
from typing import Any, TypeAlias

from rich import box
from rich.table import Table

from ipocast.core.console import titled

Scores: TypeAlias = Mapping[str, Any]


def cell(value: object) -> str:
    """A value as a reader wants it. What is undefined is blank, never 0."""
    if value is None or value != value:
        return ""
    if isinstance(value, float):
        places = 0 if abs(value) >= 1000 else 2 if abs(value) >= 10 else 3
        return f"{value:z,.{places}f}"
    return str(value)


def p_text(p_value: float | None) -> str:
    return "<0.001" if p_value is not None and p_value < 0.001 else cell(p_value)


def headline(scores: Scores) -> list[dict[str, Any]]:
    return [metric for metric in scores["metrics"] if metric["headline"]]


def cv_score(scores: Scores, model: str) -> float | None:
    """The selection score on the common folds. A model with folds of its own has none."""
    cv = scores["cv"].get(model)
    return cv["pooled"][scores["metrics"][0]["name"]] if cv and "leader" not in cv else None


def ranked(scores: Scores) -> list[str]:
    """The selected model, then the rest by cross-validation. The holdout orders nothing."""
    sign = -1 if scores["metrics"][0]["better"] == "higher" else 1

    def place(model: str) -> tuple[bool, bool, float]:
        score = cv_score(scores, model)
        return model != scores["plan"]["selected"], score is None, sign * (score or 0)

    return sorted(scores["holdout"], key=place)


def role(scores: Scores, model: str) -> str:
    if model == scores["plan"]["selected"]:
        return f"{model} (selected)"
    return f"{model} (baseline)" if model in scores["baselines"] else model


def with_interval(scores: Scores, model: str, metric: str) -> str:
    value, (low, high) = scores["holdout"][model][metric], scores["intervals"][model][metric]
    return f"{cell(value)} [{cell(low)}, {cell(high)}]" if cell(value) else ""


def leaderboard(scores: Scores, *, intervals: bool) -> tuple[list[str], list[list[str]]]:
    metrics = headline(scores)
    columns = ["Model", f"{metrics[0]['label']} in CV", *(metric["label"] for metric in metrics)]
    rows = [
        [
            role(scores, model),
            cell(cv_score(scores, model)),
            *(
                with_interval(scores, model, name) if intervals else cell(values[name])
                for name in (metric["name"] for metric in metrics)
            ),
        ]
        for model in ranked(scores)
        for values in [scores["holdout"][model]]
    ]
    return columns, rows


def terminal_leaderboard(scores: Scores) -> Table:
    market = titled(scores["market"]["name"], scores["market"]["simulated"])
    title = f"{scores['task']} on {market}: {scores['examples']} holdout {scores['unit']}"
    columns, rows = leaderboard(scores, intervals=False)
    table = Table(
        title=title, title_justify="left", box=box.SIMPLE_HEAD, padding=0, show_edge=False
    )
    table.add_column(columns[0], no_wrap=True)
    for column in columns[1:]:
        table.add_column(column, justify="right", max_width=10, overflow="fold")
    for row in rows:
        table.add_row(*row)
    return table


def method(scores: Scores) -> str:
    """How the holdout was scored, in a sentence."""
    span = scores["spans"]["holdout"]
    size = f"{scores['examples']:,} {scores['unit']}"
    start = f"The holdout has {size}, from {span['first']} to {span['last']}."
    if scores["given"]:
        return f"{start} The data's own holdout column was taken as given: one fit, and no purge."
    return (
        f"{start} It was walked forward: every {scores['params']['refit_weeks']} weeks each model "
        "was refitted and recalibrated on what was known by then, with its choices fixed."
    )


def trust(scores: Scores) -> str:
    """Whether the selected model really beat the baseline that was best in cross-validation."""
    selected, baseline = scores["plan"]["selected"], scores["plan"]["baseline"]
    metric = scores["metrics"][0]
    if selected == baseline:
        return f"No model beat the {baseline} baseline in cross-validation, so it was selected."
    wanted = (selected, baseline, metric["name"])
    [test] = [t for t in scores["tests"] if (t["model"], t["against"], t["metric"]) == wanted]
    if not cell(test["difference"]):
        return f"The holdout is too small to compare {selected} with the {baseline} baseline."
    ahead = (test["difference"] > 0) == (metric["better"] == "higher")
    clear = bool(cell(test["p_value"])) and test["p_value"] < 0.05
    verdict = {
        (True, True): "It is better than the baseline, by more than chance explains",
        (True, False): "It is ahead of the baseline, but chance could explain the gap",
        (False, False): "It did not beat the baseline, though chance could explain the gap",
        (False, True): "It is worse than the baseline, by more than chance explains",
    }[ahead, clear]
    return (
        f"Cross-validation selected {selected}. {metric['label']} on the holdout is "
        f"{with_interval(scores, selected, metric['name'])} ({metric['better']} is better), "
        f"against {cell(scores['holdout'][baseline][metric['name']])} for {baseline}, the best "
        f"baseline in cross-validation. {verdict} (p-value {p_text(test['p_value'])})."
    )
