"""The last weeks' counts, and the forecast for the next four."""

import pandas as pd
from matplotlib.axes import Axes

from ipocast.core.model import Frame
from ipocast.issuance.counts import MEAN, QUANTILES
from ipocast.issuance.examples import COUNTS
from ipocast.reporting.style import BLUE, PALE

WEEKS_SHOWN = 13


def draw_outlook(examples: Frame, forecasts: Frame, axis: Axes) -> None:
    """One Friday's forecasts."""
    friday, ahead = examples.iloc[0], forecasts["week_ending"]
    past = pd.date_range(end=friday["as_of"], periods=WEEKS_SHOWN, freq="7D")
    counts = friday[COUNTS[:WEEKS_SHOWN]].to_numpy(float)[::-1]
    axis.bar(past, counts, 5, color=PALE, label="priced")
    low, lower, _, upper, high = (forecasts[name] for name in QUANTILES)
    axis.vlines(ahead, low, high, BLUE, lw=1.5, alpha=0.5, label="80% range")
    axis.vlines(ahead, lower, upper, BLUE, lw=8, alpha=0.35, label="50% range")
    axis.plot(ahead, forecasts[MEAN], "o", color=BLUE, label="expected")
    ticks = past.append(pd.DatetimeIndex(ahead))[::4]
    axis.set_xticks(ticks, ticks.strftime("%d %b"))
    axis.locator_params(axis="y", integer=True)
    axis.set(title=f"IPOs a week, as of {friday['as_of']:%Y-%m-%d}", xlabel="week ending")
