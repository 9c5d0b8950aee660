"""The issuance task's part of the report."""

import numpy as np
import pandas as pd

from ipocast.core.model import Frame
from ipocast.issuance.ablations import BOTH, lookback_ablation, music_ablation, music_verdict
from ipocast.issuance.counts import MEAN, QUANTILES, forecast
from ipocast.issuance.scores import AHEAD
from ipocast.issuance.task import Issuance
from ipocast.issuance.weeks import HORIZONS
from ipocast.reporting.findings import Findings, Section
from ipocast.reporting.leaderboard import cell, p_text, ranked, role
from ipocast.reporting.style import BLUE, GREY, INK, ORANGE, PALE, canvas
from ipocast.training.results import Results

ERRORS = {"mae": "MAE", "rmse": "RMSE", "poisson_deviance": "Poisson deviance"}


def findings(results: Results, task: Issuance) -> Findings:
    params = task.params
    plan, holdout = results.plan, results.scores["holdout"]
    own = holdout[plan.selected]
    parts = [
        _first_weeks(results, params.first_weeks),
        _music(music_ablation(results, params.ablation_seeds)),
        _lookbacks(lookback_ablation(results), results),
    ]
    summary = (
        f"Next week's count was missed by {own['mae']:.1f} IPOs on average, against "
        f"{holdout[plan.baseline]['mae']:.1f} for the {plan.baseline} baseline. The range from "
        f"q10 to q90 held {own['coverage_80']:.0%} of the time."
    )
    sections = [_history(results), _forecasts(results), _horizons(own, plan.selected)]
    return Findings(
        sections + [section for part in parts for section in part.sections],
        " ".join([summary, *(part.summary for part in parts if part.summary)]),
        {name: value for part in parts for name, value in part.metrics.items()},
    )


def _history(results: Results) -> Section:
    weeks = results.lab.examples.query("primary")
    counts = weeks.set_index("week_ending")["actual_count"]
    figure, (top, bottom) = canvas(2, 1, 4.8)
    top.plot(counts, color=INK, lw=0.6)
    start = weeks.loc[weeks["holdout"], "dated"].min()
    top.axvspan(start, counts.index.max(), color=PALE, zorder=0, label="holdout")
    top.set(title="IPOs in each week")
    top.legend(loc="upper left")
    means = counts.groupby(counts.index.year).mean()
    bottom.bar_label(bottom.bar(means.index, means, color=BLUE), fmt="%.1f", fontsize=8)
    bottom.set(title="Weekly mean, by year", xticks=means.index[:: -(-len(means) // 12)])
    bottom.margins(y=0.15)
    text = "Distinct issuers in each Saturday-to-Friday week. A week belongs to its Friday's year."
    return Section("history", "Weekly counts and yearly means", text, figure)


def _forecasts(results: Results) -> Section:
    truth, models = results.judge.truth.query("primary"), ranked(results.scores)
    weeks, actual, rows = truth["week_ending"], truth["actual_count"], 1 + len(models) // 2
    # The selected model has the whole top row.
    figure, first = canvas(height=1.6 + 1.35 * rows)
    grid = figure.add_gridspec(rows, 2, height_ratios=[2] + [1] * (rows - 1))
    first.remove()
    cells = [grid[0, :], *(grid[place + 1] for place in range(1, len(models)))]
    for place, model in zip(cells, models, strict=True):
        axis, made = figure.add_subplot(place), forecast(results.beliefs[model].loc[truth.index])
        band = made[QUANTILES[0]], made[QUANTILES[-1]]
        axis.fill_between(weeks, *band, color=BLUE, alpha=0.2, lw=0, label="q10 to q90")
        axis.plot(weeks, made[MEAN], color=BLUE, lw=1.1, label="expected")
        axis.plot(weeks, actual, ".", color=INK, ms=3, label="actual")
        top = 1.3 * actual.max() + 1
        axis.set(title=role(results.scores, model), ylim=(-0.03 * top, top))
        ticks = pd.date_range(weeks.min(), weeks.max(), freq=f"{1 + len(weeks) // 26}MS")
        axis.set_xticks(ticks, ticks.strftime("%Y-%m"), fontsize=8)
    figure.axes[0].legend(ncols=3, loc="lower right", bbox_to_anchor=(1, 0.97))
    text = "One week ahead, on the holdout. A wild forecast runs off the top of its panel."
    return Section("forecasts", "Each model's forecasts", text, figure)


def _horizons(scores: dict[str, float], model: str) -> Section:
    rows = [
        [ahead, *(scores[name if ahead == 1 else f"{name}_h{ahead}"] for name in AHEAD)]
        for ahead in HORIZONS
    ]
    table = pd.DataFrame(rows, columns=["Weeks ahead", *AHEAD.values()])
    text = f"The holdout scores of {model}. All other tables are for one week ahead."
    return Section("horizons", "One to four weeks ahead", text, table=table)


def _first_weeks(results: Results, weeks: int) -> Findings:
    if weeks >= results.scores["examples"]:
        return Findings([])
    models = ranked(results.scores)
    scores = {model: results.judge.scores(results.terms[model].head(weeks)) for model in models}
    rows = [[role(results.scores, m), *(scores[m][name] for name in ERRORS)] for m in models]
    last = results.judge.truth.query("primary")["week_ending"].iloc[weeks - 1]
    section = Section(
        "first_weeks",
        f"The holdout's first {weeks} weeks",
        f"Up to the week ending {last:%Y-%m-%d}.",
        table=pd.DataFrame(rows, columns=["Model", *ERRORS.values()]),
    )
    own = scores[results.plan.selected]
    return Findings([section], metrics={f"first_weeks_{name}": own[name] for name in ERRORS})


def _music(ablation: Frame) -> Findings:
    title = "Did music help?"
    if ablation.empty:
        text = (
            "Music was not tested. That takes the chart and tracks tables, for most of a year "
            "before the holdout, and the model music or lstm."
        )
        return Findings([Section("music", title, text)], text)
    row, p_value, helped = music_verdict(ablation)
    summary = (
        f"Music {'helped' if helped else 'did not help'}. At best, over {row['weeks']} "
        f"out-of-sample weeks, the deviance of the {row['model']} model was "
        f"{cell(row['with'].mean())} with mood and {cell(row['without'].mean())} without "
        f"(one-sided Diebold-Mariano p-value {p_text(p_value)}, corrected for the models "
        "tried)."
    )
    if not helped and set(ablation["model"]) == {"lstm"}:
        summary += " The LSTM can miss even a strong effect: add the model music for a surer test."
    shown = ablation[ablation["period"] != BOTH]
    figure, axes = canvas(1, len(shown), 2.8, squeeze=False)
    for axis, (_, run) in zip(axes[0], shown.iterrows(), strict=True):
        seeds = np.stack([run["without"], run["with"]])
        axis.bar(["without", "with mood"], seeds.mean(axis=1), color=[GREY, BLUE], alpha=0.6)
        axis.plot(seeds, "o-", color=INK, ms=3, lw=0.6)
        axis.set(title=f"{run['model']}, {run['period']}")
    axes[0, 0].set(ylabel="Poisson deviance")
    table = pd.DataFrame(
        {
            "Model": ablation["model"],
            "Period": ablation["period"],
            "Weeks": ablation["weeks"],
            "Seeds": ablation["with"].map(len),
            "With mood": ablation["with"].map(np.mean),
            "Without": ablation["without"].map(np.mean),
            "p-value": ablation["p"].map(p_text),
        }
    )
    text = (
        f"{summary} Each pair is one model on the same charted weeks, and each line is a seed; a "
        "regression draws no random numbers. The table's p-values are not corrected."
    )
    metrics = {"music_helped": float(helped), "music_p_value": p_value}
    metrics["music_deviance_change"] = float(row["gap"])
    return Findings([Section("music", title, text, figure, table)], summary, metrics)


def _lookbacks(ablation: Frame, results: Results) -> Findings:
    if ablation.empty:
        return Findings([])
    figure, axes = canvas(1, len(ERRORS), 2.8)
    for axis, (name, label) in zip(axes, ERRORS.items(), strict=True):
        for (period, rows), colour in zip(ablation.groupby("period"), (BLUE, ORANGE), strict=True):
            axis.plot(rows["lookback"], rows[name], "o-", color=colour, ms=4, label=period)
        axis.set(title=label, xlabel="weeks looked back", xticks=ablation["lookback"].unique())
        axis.set_ylim(0, 1.1 * ablation[name].max())
    axes[0].legend(loc="lower left")
    names = {"lookback": "Look-back", "period": "Period", "weeks": "Weeks", **ERRORS}
    table = ablation[list(names)].rename(columns=names)
    chosen = results.plan.recipes["lstm"].settings["lookback"]
    text = (
        f"Every look-back is scored on the same weeks. Cross-validation chose {chosen}, and the "
        "holdout had no say."
    )
    return Findings([Section("lookback", "The look-back of the paper's LSTM", text, figure, table)])
