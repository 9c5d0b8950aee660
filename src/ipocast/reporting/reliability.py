"""Whether stated chances came true as often as they said."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ipocast.core.model import Array
from ipocast.reporting.style import BLUE, GREY


def draw_reliability(axis: Axes, chance: Array, happened: Array) -> None:
    """Forecasts in up to eight equal groups, each with a 95% Wilson interval."""
    from statsmodels.stats.proportion import proportion_confint

    rows = pd.DataFrame({"chance": chance, "happened": happened})
    bins = int(np.clip(len(rows) // 15, 2, 8))
    groups = rows.groupby(np.ceil(rows["chance"].rank(pct=True) * bins))
    means = groups.mean()
    low, high = proportion_confint(groups["happened"].sum(), groups.size(), method="wilson")
    axis.plot([0, 1], [0, 1], color=GREY, lw=0.8, ls="--")
    axis.vlines(means["chance"], low, high, color=BLUE, lw=1)
    axis.plot(means["chance"], means["happened"], "o", color=BLUE, ms=5)
    axis.set(
        xlabel="forecast chance", ylabel="share that happened", xlim=(0, 1), ylim=(-0.02, 1.02)
    )
