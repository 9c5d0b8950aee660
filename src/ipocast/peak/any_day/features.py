"""What the bars so far show. Nothing here may read a bar after the example's own day."""

import numpy as np
import pandas as pd

from ipocast.core.model import Array
from ipocast.market.months import WEEK, Months
from ipocast.peak.features import LEAST_VOLATILITY, anchors_of, reverted

# Each day's range counts this much less than the next day's, and day 1's scramble half as much.
MEMORY, FIRST_DAY = 0.8, 0.5
# The days left after week one in a usual month, over which `reverted` volatility is measured.
USUAL_DAYS_LEFT = 16
INPUTS = {
    "distance below the high so far": ["x_gap", "high", "high_day"],
    "distance above the low so far": ["x_cushion", "low", "low_day"],
    "volatility": ["x_volatility", "x_range", "volatility"],
    "price against the offer": ["x_close", "x_close_scaled", "x_pop", "x_near_offer", "close"],
    "the latest returns": ["x_return", "x_week", "x_finish"],
    "the latest volume": ["x_volume"],
    "offer price": ["x_offer_price"],
    "the day of the month": ["x_day", "x_first", "x_days_left", "x_last", "day", "window_days"],
}


def so_far(months: Months, day: int) -> dict[str, Array]:
    """The anchors and features after one day's close, for every listing."""
    # A day without a bar is a day on which the price did not move.
    close = pd.DataFrame(months.close[:, :day]).ffill(axis=1).to_numpy().round(6)
    high, low = (
        np.where(np.isnan(a[:, :day]), close, a[:, :day].round(6))
        for a in (months.high, months.low)
    )
    before = np.column_stack([months.open[:, 0].round(6), close[:, :-1]])
    ranges = np.log(np.maximum(high, before) / np.minimum(low, before))
    weights = MEMORY ** np.arange(day)[::-1] * np.where(np.arange(day), 1, FIRST_DAY)
    weights /= weights.sum()
    daily = reverted(ranges @ weights)
    left = months.listings["window_days"].to_numpy() - day
    unit = daily * np.sqrt(left / USUAL_DAYS_LEFT)
    anchors, last = anchors_of(months, day), np.log(close[:, -1])
    volume = np.nan_to_num(months.volume[:, :day])
    usual = volume @ weights
    return anchors | {
        "volatility": unit,
        "x_gap": (np.log(anchors["high"].round(6)) - last) / unit,
        "x_cushion": (last - np.log(anchors["low"].round(6))) / unit,
        "x_volatility": np.log(daily),
        "x_range": np.log((ranges[:, -1] + LEAST_VOLATILITY) / daily),
        "x_close": last,
        "x_close_scaled": np.arcsinh(last / daily),
        "x_pop": np.log(before[:, 0]),
        "x_near_offer": np.exp(-abs(np.log(close)) / 0.02) @ weights,
        "x_return": (last - np.log(before[:, -1])) / daily,
        "x_week": (last - np.log(before[:, max(day - WEEK, 0)])) / daily,
        "x_finish": (last - np.log(high[:, -1] * low[:, -1]) / 2) / daily,
        "x_volume": np.log(
            np.divide(volume[:, -1], usual, out=np.ones_like(usual), where=usual > 0) + 0.05
        ),
        "x_offer_price": np.log(months.listings["offer_price"].to_numpy()),
        "x_day": np.full(len(last), np.log(day)),
        "x_first": np.full(len(last), 1 / day),
        "x_days_left": np.log(left),
        "x_last": 1 / left,
    }
