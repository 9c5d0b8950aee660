"""The underperformance task's part of the report."""

from typing import Any

import numpy as np
import pandas as pd

from ipocast.core.metric import arrays
from ipocast.core.model import FEATURE, Frame, columns
from ipocast.reporting.findings import Findings, Section
from ipocast.reporting.leaderboard import cell, ranked
from ipocast.reporting.reliability import draw_reliability
from ipocast.reporting.style import BLUE, GREY, INK, ORANGE, PALE, canvas
from ipocast.training.results import Results
from ipocast.underperformance import preferences
from ipocast.underperformance.earnings import earnings
from ipocast.underperformance.ippf import DEFAULT_RISK
from ipocast.underperformance.labels import BELOW, FROM_OPEN, MEANINGS
from ipocast.underperformance.scores import FLAG
from ipocast.underperformance.task import Underperformance

PAPER_SCORES = {"accuracy": "Accuracy", "recall": "Recall", "precision": "Precision", "f1": "F1"}
ACROSS = 7


def findings(results: Results, task: Underperformance) -> Findings:
    examples, truth = results.lab.examples, results.judge.truth
    label = task.params.label if examples[FROM_OPEN].notna().any() else "outcome_return"
    terms = results.terms[results.plan.selected]
    flagged, fell = terms[FLAG], terms["fell"]
    summary = (
        f"A deal underperforms when {MEANINGS[label]} (the label {label}). That was so for "
        f"{fell.mean():.0%} of holdout deals, and {truth['ref_rate'].mean():.0%} of earlier ones. "
        f"At risk {DEFAULT_RISK}, {flagged.mean():.0%} of holdout deals were flagged"
    )
    if 0 < flagged.mean() < 1:
        summary += (
            f": {fell[flagged].mean():.0%} of them underperformed, against "
            f"{fell[~flagged].mean():.0%} of the rest"
        )
    earned, metrics = earnings(results.beliefs[results.plan.selected], truth)
    sections = [
        _curves(results),
        _calibration(terms),
        preferences.levels(results),
        preferences.ippf(results),
        earned,
        _confusion(results),
        _spreads(results),
        _training(results),
        outliers(examples[~examples["holdout"]]),
    ]
    return Findings(sections, summary + ".", metrics)


def spread(values: pd.Series) -> dict[str, Any]:
    """A row of the paper's Table 16. Whiskers end at the last values within 1.5 IQR of the box."""
    values = values.dropna()
    first, third = values.quantile([0.25, 0.75])
    inside = values[values.between(first - 1.5 * (third - first), third + 1.5 * (third - first))]
    return {
        "Mean": values.mean(),
        "Median": values.median(),
        "IQR": third - first,
        "Q1": first,
        "Q3": third,
        "Low whisker": inside.min(),
        "High whisker": inside.max(),
        "Outliers": len(values) - len(inside),
    }


def outliers(examples: Frame) -> Section:
    numbers = examples[columns(examples, FEATURE)].select_dtypes("number").dropna(axis=1, how="all")
    rows = [
        {"Input": name.removeprefix(FEATURE), "Blank": f"{values.isna().mean():.0%}"}
        | {key: found[key] for key in ("Q1", "Median", "Q3", "Outliers")}
        for name, values in numbers.items()
        for found in [spread(values)]
    ]
    text = (
        f"Among the {len(examples):,} deals before the holdout. An outlier lies more than 1.5 "
        "interquartile ranges outside the quartiles. None is removed: scaling tames them."
    )
    return Section("outliers", "Inputs and their outliers", text, table=pd.DataFrame(rows))


def _curves(results: Results) -> Section:
    from sklearn.metrics import precision_recall_curve, roc_curve

    plan, title = results.plan, "How well the chances rank deals"
    fell = results.judge.truth[BELOW]
    if fell.nunique() < 2:
        return Section("curves", title, "Every holdout deal ended alike, so ranking is undefined.")
    figure, (left, right) = canvas(1, 2, 3.9)
    colours = {plan.baseline: ORANGE, plan.selected: BLUE}
    for model in [*(name for name in results.terms if name not in colours), *colours]:
        chance, auc = results.terms[model]["chance"], results.scores["holdout"][model]["roc_auc"]
        look: dict[str, Any] = {"color": PALE, "lw": 0.8}
        if model in colours:
            look = {"color": colours[model], "label": f"{model}, AUC {cell(auc)}"}
        left.plot(*roc_curve(fell, chance)[:2], **look)
        precision, recall, _ = precision_recall_curve(fell, chance)
        right.plot(recall[:-1], precision[:-1], drawstyle="steps-post", **look)
    left.plot([0, 1], [0, 1], color=GREY, lw=0.8, ls="--")
    left.set(title="ROC", xlabel="share of the others flagged", ylabel="recall")
    left.legend(loc="lower right")
    right.axhline(fell.mean(), color=GREY, lw=0.8, ls="--")
    right.set(title="Precision and recall", xlabel="recall", ylabel="precision", ylim=(0, 1.02))
    text = "On the holdout. Pale lines are the other models, and dashed lines are guessing."
    return Section("curves", title, text, figure)


def _calibration(terms: Frame) -> Section:
    figure, (left, right) = canvas(1, 2)
    draw_reliability(left, terms["chance"].to_numpy(), terms["fell"].to_numpy())
    left.set(title="The chance of underperforming")
    parts = [terms.loc[terms["fell"] == outcome, "chance"] for outcome in (1, 0)]
    names = ["underperformed", "did not"]
    right.hist(parts, np.linspace(0, 1, 21), stacked=True, color=[BLUE, PALE], label=names)
    right.set(title="Forecasts made", xlabel="forecast chance", ylabel="deals")
    right.legend()
    text = (
        f"On the holdout, the mean forecast was {terms['chance'].mean():.0%}, and "
        f"{terms['fell'].mean():.0%} underperformed. Honest forecasts lie on the dashed line."
    )
    return Section("calibration", "Did the stated chances hold?", text, figure)


def _confusion(results: Results) -> Section:
    models = ranked(results.scores)
    rows = -(-len(models) // ACROSS)
    across = -(-len(models) // rows)
    figure, axes = canvas(rows, across, 0.4 + 1.2 * rows, sharex=True, sharey=True, squeeze=False)
    for axis, model in zip(axes.flat, models, strict=False):
        terms = results.terms[model]
        counts = np.bincount(2 * terms["fell"].astype(int) + terms[FLAG], minlength=4).reshape(2, 2)
        axis.imshow(counts, cmap="Blues", vmin=0, vmax=1.3 * len(terms), aspect="auto")
        for (row, column), count in np.ndenumerate(counts):
            axis.text(column, row, f"{count:,}", ha="center", va="center", color=INK)
        axis.set_title(model.replace("_no_context", ",\nno context"), fontsize=8.5)
        axis.grid(False)
        axis.tick_params(length=0, labelbottom=True, labelsize=8)
    axes[0, 0].set_xticks([0, 1], ["buy", "avoid"])
    axes[0, 0].set_yticks([0, 1], ["held", "fell"])
    for axis in axes.flat[len(models) :]:
        axis.set_axis_off()
    text = f"Holdout deals, by what they did and by their flag at risk {DEFAULT_RISK}."
    return Section("confusion", "Confusion matrices", text, figure)


def _spreads(results: Results) -> Section:
    cv = results.scores["cv"]
    models = [model for model in ranked(results.scores) if model in cv]
    folds = {model: pd.DataFrame(cv[model]["folds"], dtype=float) for model in models}
    figure, axes = canvas(1, len(PAPER_SCORES), 1 + 0.26 * len(models), sharex=True, sharey=True)
    for axis, (name, label) in zip(axes, PAPER_SCORES.items(), strict=True):
        axis.boxplot(
            [folds[model][name].dropna() for model in models],
            orientation="horizontal",
            manage_ticks=False,
            widths=0.55,
            medianprops={"color": BLUE, "lw": 1.6},
            flierprops={"ms": 3},
        )
        axis.set(title=label, xlim=(-0.05, 1.05), ylim=(len(models) + 0.6, 0.4))
    axes[0].set_yticks(range(1, len(models) + 1), models)
    rows = [
        {"Model": model, "Score": label} | spread(folds[model][name])
        for model in models
        for name, label in PAPER_SCORES.items()
    ]
    text = f"Each cross-validation fold's scores at risk {DEFAULT_RISK}."
    return Section("spreads", "How the flags' scores vary", text, figure, pd.DataFrame(rows))


def _training(results: Results) -> Section:
    task, forecaster = results.judge.task, results.forecaster
    truth = results.lab.examples.assign(ref_rate=np.nan)
    names = {"roc_auc": "AUC"} | PAPER_SCORES
    rows = []
    for model in ranked(results.scores):
        if set(results.plan.weights(model)) <= set(forecaster.states):
            terms = arrays(task.terms(forecaster.beliefs(model, truth), truth))
            seen = {m.name: m.value(terms) for m in task.metrics if m.name in names}
            unseen = results.scores["holdout"][model]
            pairs = {names[n]: f"{cell(seen[n])} / {cell(unseen[n])}" for n in names}
            rows.append({"Model": model} | pairs)
    text = (
        "Each pair is the refitted model's score on the deals that it learnt from, then the score "
        "on the holdout. The first shows how much a model memorises, and says nothing of skill."
    )
    return Section("training", "Training scores beside test scores", text, table=pd.DataFrame(rows))
