"""The sections that every task's chapter has, around its own."""

from dataclasses import replace
from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ipocast.reporting.findings import Findings, Section
from ipocast.reporting.leaderboard import (
    Scores,
    cell,
    headline,
    leaderboard,
    method,
    p_text,
    ranked,
    role,
)
from ipocast.reporting.style import BLUE, GREY, INK, PALE, canvas
from ipocast.training.plan import BLEND


def frame_findings(scores: Scores, own: Findings) -> Findings:
    columns, rows = leaderboard(scores, intervals=True)
    text = (
        f"{method(scores)} Brackets are 95% bootstrap intervals. The selected model is first, "
        "and the rest are in order of cross-validation (CV). The holdout decides nothing."
    )
    if scores["plan"]["selected"] == BLEND:
        text += " The blend may trail one model, whose score is flattered as the best of many."
    table = pd.DataFrame(rows, columns=columns)
    board = Section("leaderboard", "Leaderboard", text, _intervals(scores), table)
    rest = [*_breakdowns(scores), _folds(scores), _coverage(scores), _tests(scores), _all(scores)]
    if scores["moment"]:
        rest = [section for section in rest if section.name not in ("coverage", "all")]
    return replace(own, sections=[board, *own.sections, *rest])


def _colour(scores: Scores, model: str) -> str:
    if model == scores["plan"]["selected"]:
        return BLUE
    return GREY if model in scores["baselines"] else INK


def _intervals(scores: Scores) -> Figure:
    models, metrics = ranked(scores), [m for m in headline(scores) if m["better"]][:4]
    figure, axes = canvas(1, len(metrics), 1.2 + 0.26 * len(models), sharey=True, squeeze=False)
    for axis, metric in zip(axes[0], metrics, strict=True):
        for place, model in enumerate(models):
            colour = _colour(scores, model)
            axis.plot(scores["intervals"][model][metric["name"]], [place] * 2, color=colour, lw=1.2)
            axis.plot(scores["holdout"][model][metric["name"]], place, "o", color=colour, ms=5)
        axis.set(title=fill(metric["label"], 20), xlabel=f"{metric['better']} is better")
        axis.locator_params(axis="x", nbins=4)
    axes[0, 0].set_yticks(range(len(models)), [role(scores, model) for model in models])
    axes[0, 0].set_ylim(len(models) - 0.5, -0.5)
    return figure


def _folds(scores: Scores) -> Section:
    metric, models = scores["metrics"][0], [m for m in ranked(scores) if m in scores["cv"]]
    figure, axis = canvas(height=1 + 0.26 * len(models))
    for place, model in enumerate(models):
        cv, colour = scores["cv"][model], _colour(scores, model)
        folds = [fold[metric["name"]] for fold in cv["folds"]]
        axis.plot(folds, [place] * len(folds), "o", color=colour, alpha=0.4, ms=5)
        axis.plot(cv["pooled"][metric["name"]], place, "|", color=colour, ms=13, mew=2)
    names = [role(scores, m) + ", own folds" * ("leader" in scores["cv"][m]) for m in models]
    axis.set_yticks(range(len(models)), names)
    axis.set(
        xlabel=f"{metric['label']} ({metric['better']} is better)", ylim=(len(models) - 0.5, -0.5)
    )
    span = scores["spans"]["development"]
    text = (
        f"Each dot is a purged chronological fold ({scores['params']['folds']['scheme']} scheme) "
        f"of {span['first']} to {span['last']}, and the bar is all folds together. Settings were "
        "chosen on these folds, so the scores lean a little high."
    )
    return Section("folds", "Cross-validation, fold by fold", text, figure)


def _breakdowns(scores: Scores) -> list[Section]:
    rows, plan, metrics = pd.DataFrame(scores["breakdowns"]), scores["plan"], headline(scores)
    sections = []
    for by, group in rows.groupby("by", sort=False) if len(rows) else []:
        own, base = (group[group["model"] == plan[name]] for name in ("selected", "baseline"))
        names = {"group": by[0].upper() + by[1:], "examples": scores["unit"].capitalize()}
        names |= {metric["name"]: metric["label"] for metric in metrics}
        table = own[list(names)].rename(columns=names)
        table[f"{metrics[0]['label']}, {plan['baseline']}"] = base[metrics[0]["name"]].to_numpy()
        text = f"The holdout scores of {plan['selected']}. A small group's scores are noisy."
        name = "by_" + by.lower().replace(" ", "_")
        sections.append(Section(name, f"Scores by {by}", text, table=table))
    return sections


def _coverage(scores: Scores) -> Section:
    years = pd.DataFrame(scores["coverage"])
    figure, axis = canvas(height=2.6)
    axis.bar(years["year"], years["labelled"], color=BLUE, label="outcome known")
    axis.bar(
        years["year"], years["unlabelled"], bottom=years["labelled"], color=PALE, label="not known"
    )
    axis.set(ylabel=scores["unit"], xticks=years["year"][:: int(np.ceil(len(years) / 12))])
    figure.legend(loc="outside upper left", ncols=2)
    text = (
        f"{years['labelled'].sum():,} {scores['unit']} have a known outcome. "
        f"{years['unlabelled'].sum():,} "
        "have none, and are never trained on or scored."
    )
    if scores["screened_out"]:
        text += f" A further {scores['screened_out']:,} are outside the screen."
    return Section("coverage", "What the data covers", text, figure)


def _tests(scores: Scores) -> Section:
    labels = {metric["name"]: metric["label"] for metric in scores["metrics"]}
    rows = [
        (
            test["model"],
            test["against"],
            labels[test["metric"]],
            "{} [{}, {}]".format(*map(cell, (test["difference"], *test["interval"]))),
            test["test"],
            p_text(test["p_value"]),
        )
        for test in scores["tests"]
    ]
    table = pd.DataFrame(rows, columns=["Model", "Against", "Metric", "Gap", "Test", "p-value"])
    text = "Two-sided, on the holdout, and not corrected for the number of tests."
    return Section("tests", "Paired tests", text, table=table)


def _all(scores: Scores) -> Section:
    models = ranked(scores)
    rows = [
        [metric["label"], *(scores["holdout"][model][metric["name"]] for model in models)]
        for metric in scores["metrics"]
    ]
    return Section(
        "all", "Every holdout score", table=pd.DataFrame(rows, columns=["Metric", *models])
    )
