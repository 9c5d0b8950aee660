"""What each risk preference gets, as tables and figures."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from ipocast.core.metric import Terms, arrays
from ipocast.core.model import Frame
from ipocast.reporting.findings import Section
from ipocast.reporting.leaderboard import ranked
from ipocast.reporting.style import PALE, PALETTE, canvas
from ipocast.training.results import Results
from ipocast.underperformance import ippf as framework
from ipocast.underperformance import scores
from ipocast.underperformance.beliefs import MARGINS, NEARLY_ALL
from ipocast.underperformance.ippf import RISKS, f_beta

NAMES = [f"{risk:.1f}" for risk in RISKS]


def levels(results: Results) -> Section:
    """The flags that a user gets, as they did on the holdout."""
    plan, calibrations = results.plan, results.forecaster.calibrations
    terms = arrays(results.terms[plan.selected])
    deciders = [plan.deputies.get(margin, plan.selected) for margin in MARGINS]
    rates, fell = np.array([terms[scores.flag_term(r)].mean() for r in RISKS]), terms["fell"].sum()
    table = {
        "Risk": NAMES,
        "Decided by": deciders,
        "Threshold": [calibrations[name]["thresholds"][at] for at, name in enumerate(deciders)],
        "Flagged": [f"{rate:.0%}" for rate in rates],
        "Precision": [scores.precision(terms, risk) for risk in RISKS],
        "Recall": [scores.recall(terms, risk) for risk in RISKS],
        "F-beta": [scores.f_score(terms, risk) for risk in RISKS],
        "F-beta, flagging all": f_beta(fell, len(terms["fell"]), fell, RISKS),
    }
    text = (
        "A deal is flagged when its chance reaches the level's threshold, which is shown as it "
        "stands today. The rest is from the holdout. Another model decides a level only if it led "
        "in cross-validation by more than a standard error, and did so in each half of the folds."
    )
    if (sweeping := RISKS[rates >= NEARLY_ALL]).size:
        text += (
            f" Up to risk {sweeping.max():g}, nearly every deal is flagged: F-beta there prizes "
            "recall so highly that the flag says little."
        )
    return Section("levels", "The flag at each risk level", text, table=pd.DataFrame(table))


def ippf(results: Results) -> Section:
    """The paper's comparison of models at each level, on out-of-fold forecasts."""
    truth = results.lab.examples.assign(ref_rate=np.nan)
    terms = {
        model: arrays(scores.terms(beliefs, truth.loc[beliefs.index]))
        for model in ranked(results.scores)
        if model in results.scores["cv"]
        for beliefs in [results.out_of_fold[model]]
    }

    def by_level(score: Callable[[Terms, float], float]) -> Frame:
        rows = [[score(own, risk) for risk in RISKS] for own in terms.values()]
        return pd.DataFrame(rows, list(terms), RISKS)

    pair = by_level(scores.precision), by_level(scores.recall)
    best, picks = framework.best_by_level(*pair), framework.picks(*pair)
    named = list(dict.fromkeys([results.plan.selected, *picks.values(), *best["model"]]))
    figure, axes = canvas(1, 2, 4.0)
    tables = {"F-beta": framework.scores(*pair), "Robustness ratio": framework.robustness(*pair)}
    for axis, (title, table) in zip(axes, tables.items(), strict=True):
        axis.plot(table.T, color=PALE, lw=0.8)
        for rank, (model, colour) in enumerate(zip(named, PALETTE, strict=False)):
            axis.plot(table.loc[model], color=colour, label=model, zorder=20 - rank, lw=1.3)
        axis.set(title=title, xlabel="risk, from averse to tolerant")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    best.columns = ["Best model", "F-beta", "Gap", "Geometric mean", "Robustness ratio"]
    best.insert(0, "Risk", NAMES)
    text = (
        "In cross-validation, with each model at its own threshold for each level. The gap and "
        "the geometric mean are of precision and recall, and the robustness ratio is F-beta over "
        "that mean. The best of many models is flattered by chance."
    )
    if len(picks) == 2:
        text += (
            f" For an unknown preference, the paper's rule picks {picks['paper']}, whose ratios "
            f"have the least product. A useless model can win that; {picks['regret']} has the "
            "least worst-case regret, which is its largest shortfall from a level's best F-beta."
        )
    return Section("ippf", "The best model for each risk preference", text, figure, best)
