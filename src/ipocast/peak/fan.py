"""A listing's days so far, with the fan of what may follow."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ipocast.core.model import Frame
from ipocast.market.schemas import OHLC
from ipocast.peak.beliefs import MOVES
from ipocast.peak.features import DAYS
from ipocast.reporting.style import BLUE, GREEN, GREY, INK, ORANGE, RED, canvas

LABELS = {"upside": ("highest high to come", BLUE), "drawdown": ("lowest low to come", ORANGE)}


def fans(examples: Frame, forecasts: Frame) -> Figure:
    """A panel for each listing, after day 5."""
    figure, axes = canvas(len(examples), 1, 0.6 + 3 * len(examples), squeeze=False)
    for axis, place in zip(axes[:, 0], examples.index, strict=True):
        listing = examples.loc[place]
        bars = pd.DataFrame(
            {p: [1 + listing[f"x_day{d}_{p}"] for d in DAYS] for p in OHLC}, list(DAYS)
        )
        draw_fan(axis, listing, bars, forecasts.loc[place])
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside upper left", ncols=4)
    return figure


def draw_fan(axis: Axes, listing: pd.Series, bars: Frame, forecast: pd.Series) -> None:
    """`bars` are ratios to the offer price, indexed by trading day.

    Only the fan's right edge is forecast. It is drawn opening as a random walk would.
    """
    offer = listing["offer_price"]
    bars = bars * offer
    colours = np.where(bars["close"] >= bars["open"], GREEN, RED)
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
        title=f"{listing['ticker']}, listed {listing['listing_date']:%Y-%m-%d}: "
        f"{forecast['p_new_high']:.0%} chance of a new high",
        xlabel="trading day (bands hold 50% and 80% at the month's end)",
        ylabel="price, as offered",
        xticks=range(1, int(listing["window_days"]) + 1, 2),
    )
