"""A listing's days so far, with the fan of what may follow."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ipocast.market.schemas import OHLC
from ipocast.peak.beliefs import MOVES
from ipocast.peak.features import DAYS
from ipocast.reporting.style import BLUE, GREEN, GREY, INK, ORANGE, RED

LABELS = {"upside": ("highest high to come", BLUE), "drawdown": ("lowest low to come", ORANGE)}


def draw_fan(listing: pd.Series, forecast: pd.Series, axis: Axes) -> None:
    """Only the fan's right edge is forecast. It is drawn opening as a random walk would."""
    # After day 5, the paper's features are the bars themselves.
    ratios = listing.get("bars") or [[1 + listing[f"x_day{d}_{p}"] for p in OHLC] for d in DAYS]
    offer = listing["offer_price"]
    bars = pd.DataFrame(ratios, range(1, len(ratios) + 1), list(OHLC)) * offer
    colours = np.where(bars["close"] >= bars["open"], GREEN, RED).tolist()
    axis.vlines(bars.index, bars["low"], bars["high"], colours, lw=1)
    axis.vlines(bars.index, bars["open"], bars["close"], colours, lw=7)
    today, close = bars.index[-1], bars["close"].iloc[-1]
    days = np.linspace(today, listing["window_days"], 60)
    opening = np.sqrt(np.linspace(0, 1, len(days)))
    for move, (label, colour) in LABELS.items():
        low, lower, middle, upper, high = (
            close * (1 + forecast[n]) ** opening for n in MOVES[move]
        )
        axis.fill_between(days, low, high, color=colour, alpha=0.14, lw=0)
        axis.fill_between(days, lower, upper, color=colour, alpha=0.25, lw=0)
        axis.plot(days, middle, color=colour, label=label)
    axis.axhline(offer, color=GREY, ls="--", lw=1, label="offer price")
    peak = forecast["peak_day"], forecast["peak_price"]
    axis.plot(*peak, "*", color=INK, ms=11, label="forecast peak")
    axis.set(
        title=f"{listing['ticker']}, after day {today}: "
        f"{forecast['p_new_high']:.0%} chance of a new high",
        xlabel="trading day (bands hold 50% and 80% at the month's end)",
        ylabel="price, as offered",
        xticks=range(1, int(listing["window_days"]) + 1, 2),
    )
