"""The at-hand forecast's part of the report."""

from textwrap import fill

import numpy as np
import pandas as pd

from ipocast.core.metric import arrays
from ipocast.core.model import Frame
from ipocast.evaluation.uncertainty import Sample, interval
from ipocast.reporting.findings import Findings, Section
from ipocast.reporting.leaderboard import cell
from ipocast.reporting.style import BLUE, GREY, ORANGE, canvas
from ipocast.training.results import Results
from ipocast.underperformance.at_hand.cases import cases, unpriced
from ipocast.underperformance.task import Underperformance
from ipocast.underperformance.track import AUC, BRIER_SKILL, LEAST_DEALS, Skill, Track

SCORES = {"auc": AUC, "brier_skill": BRIER_SKILL}


def findings(results: Results, task: Underperformance) -> Findings:
    track, plan = Track(**task.remember(results)["track"]), results.plan
    table = _by_case(results, task.cases(results.judge.truth, track.inputs), track)
    sections = [_skill(table, results, track), _by_size(track, plan.selected, plan.baseline)]
    early = table.loc[unpriced(track.inputs)[0]]
    if pd.isna(early["auc"]):
        return Findings(sections, "The holdout has too few deals to measure skill before pricing.")
    summary = (
        f"Before pricing, on {early['deals']:,.0f} holdout deals, the AUC is {early['auc']:.2f} "
        f"and the Brier skill {early['brier_skill']:z.2f}, against {early['baseline_auc']:.2f} "
        f"and {early['baseline_brier_skill']:z.2f} for the {plan.baseline} baseline."
    )
    return Findings(sections, summary, {f"before_pricing_{n}": float(early[n]) for n in SCORES})


def _by_case(results: Results, own: pd.Series, track: Track) -> Frame:
    """Each case's scores with their intervals, and the baseline's on the same deals."""
    task, truth, plan, rows = results.judge.task, results.judge.truth, results.plan, {}
    for case in cases(track.inputs):
        terms, rival = (results.terms[m][own == case] for m in (plan.selected, plan.baseline))
        row = rows[case] = Skill.of(terms).model_dump()
        row |= {f"baseline_{name}": value for name, value in Skill.of(rival)}
        dates = truth.loc[terms.index, "dated"]
        sample = Sample(dates, task.unit, task.params.resamples, task.params.seed)
        for name, metric in SCORES.items():
            draws = np.zeros(0) if row[name] is None else sample.bootstrap(metric, arrays(terms))
            row[f"{name}_low"], row[f"{name}_high"] = interval(draws)
    return pd.DataFrame(rows, dtype=float).T


def _skill(table: Frame, results: Results, track: Track) -> Section:
    plan, places = results.plan, np.arange(len(table))
    figure, axes = canvas(1, 2, 1.3 + 0.36 * len(table), sharey=True)
    shown = {"Case": table.index, "Deals": table["deals"].astype(int)}
    for axis, (name, metric), guess in zip(axes, SCORES.items(), (0.5, 0), strict=True):
        own, rival = table[[name, f"{name}_low", f"{name}_high"]], table[f"baseline_{name}"]
        axis.axvline(guess, color=GREY, lw=0.8, ls="--")
        axis.hlines(places, own[f"{name}_low"], own[f"{name}_high"], color=BLUE, lw=1.2)
        axis.plot(own[name], places, "o", color=BLUE, ms=5, label=plan.selected)
        axis.plot(rival, places, "x", color=ORANGE, ms=5, label=f"{plan.baseline} (baseline)")
        axis.set(title=metric.label)
        shown[metric.label] = [
            "{} [{}, {}]".format(*map(cell, row)) if np.isfinite(row[0]) else ""
            for row in own.to_numpy()
        ]
        shown[f"{metric.label}, {plan.baseline}"] = rival
    axes[0].set_yticks(places, [fill(case, 42) for case in table.index], fontsize=8)
    axes[0].invert_yaxis()
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper right", ncols=2)
    groups = "; ".join(f"{g}: {', '.join(names)}" for g, names in track.inputs.groups.items())
    text = (
        "Each case has its own fit, calibration and thresholds, and is scored on the holdout deals "
        "that have the inputs it uses. The first is for reference: live, such deals get the task's "
        "own model. Brackets are 95% bootstrap intervals. Brier skill is "
        "against the rate before the holdout, so some of it is only keeping up with that rate. "
        "Refits move a constant forecast, so even its AUC strays from 0.5. "
        f"The groups are {groups}."
    )
    title = "Skill before pricing, and by missing inputs"
    return Section("cases", title, text, figure, pd.DataFrame(shown))


def _by_size(track: Track, model: str, baseline: str) -> Section:
    rows = [
        (case, size, own.deals, own.auc, rival.auc, own.brier_skill, rival.brier_skill)
        for case in cases(track.inputs)
        for size, own in track.skills[model].get(case, {}).items()
        for rival in [track.skills[baseline][case][size]]
    ]
    scores = [f"{m.label}{end}" for m in SCORES.values() for end in ("", f", {baseline}")]
    table = pd.DataFrame(rows, columns=["Case", "Deal size", "Deals", *scores])
    text = (
        "These are the figures that each forecast's note quotes. A group of under "
        f"{LEAST_DEALS} deals, or one that nearly all ended alike, has none."
    )
    table = table.astype(dict.fromkeys(scores, float))
    return Section("sizes", "Skill by case and deal size", text, table=table)
