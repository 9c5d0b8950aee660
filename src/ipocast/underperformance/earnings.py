"""What following the flags would have earned, against buying every deal."""

import pandas as pd
from matplotlib.ticker import PercentFormatter

from ipocast.core.model import Frame
from ipocast.reporting.findings import Section
from ipocast.reporting.style import BLUE, ORANGE, canvas
from ipocast.underperformance.beliefs import flags
from ipocast.underperformance.ippf import DEFAULT_RISK, RISKS
from ipocast.underperformance.labels import FIRST_DAY, FROM_OPEN, RETURN

# The figure leaves out an average of fewer deals than this, which would set its scale.
LEAST_SHOWN = 5


def returns_by_entry(truth: Frame) -> Frame:
    """Each deal's return from the offer price, and from the first price that anyone could pay."""
    entries = {"offer": truth[RETURN], "first open": truth[FROM_OPEN]}
    if truth[FROM_OPEN].isna().all():
        entries["first close"] = (1 + truth[RETURN]) / (1 + truth[FIRST_DAY]) - 1
    return pd.DataFrame(entries).dropna(axis=1, how="all")


def earnings(beliefs: Frame, truth: Frame) -> tuple[Section, dict[str, float]]:
    returns = returns_by_entry(truth.loc[beliefs.index])
    bought = {risk: returns[~avoid] for risk, avoid in zip(RISKS, flags(beliefs).T, strict=True)}
    enough = [len(deals) >= LEAST_SHOWN for deals in bought.values()]
    figure, axes = canvas(1, returns.shape[1], squeeze=False)
    table = {
        "Buying": [*(f"unflagged at risk {risk:.1f}" for risk in RISKS), "every deal"],
        "Deals": [*map(len, bought.values()), len(returns)],
    }
    metrics: dict[str, float] = {}
    for axis, entry in zip(axes[0], returns, strict=True):
        for average, colour in (("mean", BLUE), ("median", ORANGE)):
            own = pd.Series({risk: deals[entry].agg(average) for risk, deals in bought.items()})
            everything = returns[entry].agg(average)
            shown = own.where(enough)
            axis.plot(shown, "o-", color=colour, ms=4, label=f"{average}, unflagged deals")
            axis.axhline(everything, color=colour, lw=1, ls="--", label=f"{average}, every deal")
            table[f"{average.title()} from the {entry}"] = [
                f"{value:+z.1%}" if value == value else "" for value in (*own, everything)
            ]
            name = f"{average}_return_from_{entry.replace(' ', '_')}"
            metrics |= {name: float(own[DEFAULT_RISK]), f"{name}_every_deal": float(everything)}
        axis.set(title=f"From the {entry}", xlabel="risk, from averse to tolerant")
        axis.set_xlim(-0.04, 1.04)
        axis.yaxis.set_major_formatter(PercentFormatter(1))
        axis.margins(y=0.1)
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    text = (
        "The return to the outcome's date on an equal stake in each holdout deal that was not "
        "flagged, before costs. Few investors are allocated a good deal at its offer price, so "
        "that return is not one to count on. An average of a few deals is mostly luck."
    )
    title = "What following the flags would have earned"
    return Section(
        "earnings", title, text, figure if any(enough) else None, pd.DataFrame(table)
    ), metrics
