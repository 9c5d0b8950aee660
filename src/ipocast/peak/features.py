"""What week one shows. Nothing here may read a bar after day 5.

Prices are ratios to the offer price and volumes are shares of the week's, so that a later split
leaves every feature as it was.
"""

import numpy as np
import pandas as pd

from ipocast.core.model import CONTEXT, Array, Frame, features
from ipocast.market.months import WEEK, Months

DAYS = range(1, WEEK + 1)
DAILY = ("open", "high", "low", "close", "range", "return", "volume")
WEEKLY = ("above_offer", "slope", "high_first", "mean_range", "up_volume")
# The paper's 5 x 12 input, day by day. Its five summaries of the week repeat on each day.
SEQUENCE = [
    name
    for day in DAYS
    for name in (*(f"x_day{day}_{part}" for part in DAILY), *(f"x_week_{part}" for part in WEEKLY))
]

# Our own features, by what they say. Most are in units of the listing's volatility, in which a
# bank's week and a meme stock's look alike.
SUMMARY = {
    "distance below week one's high": ["x_gap", "x_high_day"],
    "distance above week one's low": ["x_cushion", "x_low_day"],
    "volatility": ["x_volatility"],
    "price against the offer": ["x_close", "x_close_scaled", "x_pop", "x_near_offer"],
    "daily returns": [*(f"x_return{day}" for day in DAYS), "x_drift"],
    "daily ranges": [f"x_range{day}" for day in DAYS],
    "closes within the day's range": [f"x_finish{day}" for day in DAYS],
    "volume by day": [f"x_volume{day}" for day in DAYS[1:]],
    "offer price": ["x_offer_price"],
    "days left in the month": ["x_days_left"],
}
SUMMARY_COLUMNS = [name for names in SUMMARY.values() for name in names]

RATIOS = [
    "offer_value",
    "offer_price against the range's middle",
    "offer_shares over issued_shares",
    "secondary_shares over offer_shares",
]

# Later days say more about the month to come than the first day's scramble does.
RANGE_WEIGHTS = np.array([0.1, 0.15, 0.2, 0.25, 0.3])
LEAST_VOLATILITY = 0.005
# Volatility reverts: a week twice as wild as usual is followed by a month less than twice as wild.
USUAL_VOLATILITY, PERSISTENCE = 0.07, 0.7


def anchors_of(months: Months, day: int) -> dict[str, Array]:
    """The extremes so far, each with its first day, and the latest close."""
    highs = np.nan_to_num(months.high[:, :day], nan=-np.inf)
    lows = np.nan_to_num(months.low[:, :day], nan=np.inf)
    return {
        "high": highs.max(axis=1),
        "high_day": highs.argmax(axis=1) + 1,
        "low": lows.min(axis=1),
        "low_day": lows.argmin(axis=1) + 1,
        "close": months.close[:, day - 1],
    }


def reverted(daily_range: Array) -> Array:
    """The volatility to expect of the days to come."""
    wildness = (daily_range + LEAST_VOLATILITY) / USUAL_VOLATILITY
    volatility: Array = USUAL_VOLATILITY * wildness**PERSISTENCE
    return volatility


def week_one(months: Months) -> dict[str, Array]:
    """The anchors that forecasts are built on, and every feature."""
    bars = [a[:, :WEEK] for a in (months.open, months.high, months.low, months.close)]
    # Rounded, so that vendors who differ in a float's last digits give one forecast.
    open_, high, low, close = (prices.round(6) for prices in bars)
    volume = np.nan_to_num(months.volume[:, :WEEK])
    total = volume.sum(axis=1, keepdims=True)
    shares = np.divide(volume, total, out=np.full_like(volume, 1 / WEEK), where=total > 0)
    before = np.column_stack([open_[:, 0], close[:, :-1]])
    returns = np.log(close / before)
    ranges = np.log(np.maximum(high, before) / np.minimum(low, before))
    anchors = anchors_of(months, WEEK) | {"volatility": reverted(ranges @ RANGE_WEIGHTS)}
    unit, last = anchors["volatility"], np.log(close[:, -1])
    daily = {
        "return": returns / unit[:, None],
        "range": np.log((ranges + LEAST_VOLATILITY) / unit[:, None]),
        "finish": np.log(close / np.sqrt(high * low)) / unit[:, None],
        "volume": np.log(shares + 1e-3),
    }
    own = {
        "x_gap": (np.log(high.max(axis=1)) - last) / unit,
        "x_high_day": anchors["high_day"],
        "x_cushion": (last - np.log(low.min(axis=1))) / unit,
        "x_low_day": anchors["low_day"],
        "x_volatility": np.log(unit),
        "x_close": last,
        "x_close_scaled": np.arcsinh(last / unit),
        "x_pop": np.log(open_[:, 0]),
        # Underwriters hold a weak deal at its offer price, which hides its real volatility.
        "x_near_offer": np.exp(-abs(np.log(close)) / 0.02).mean(axis=1),
        "x_drift": daily["return"][:, 1:].sum(axis=1),
        "x_offer_price": np.log(months.listings["offer_price"].to_numpy()),
        "x_days_left": months.listings["window_days"].to_numpy() - WEEK,
    }
    own |= {f"x_{part}{d}": daily[part][:, d - 1] for part in daily for d in DAYS}
    paper = _paper(open_, high, low, close, shares, anchors["high_day"] <= anchors["low_day"])
    return anchors | {name: own[name] for name in SUMMARY_COLUMNS} | paper


def _paper(
    open_: Array, high: Array, low: Array, close: Array, volume: Array, high_first: Array
) -> dict[str, Array]:
    # Day 1 has no close before it, so its return is from the offer price.
    returns = np.diff(np.log(close), axis=1, prepend=0)
    score = (volume - 1 / WEEK) / (volume.std(axis=1, keepdims=True) + 1e-9)
    daily = (open_ - 1, high - 1, low - 1, close - 1, high - low, returns, score)
    time = np.arange(WEEK) - (WEEK - 1) / 2
    up, down = ((volume * side).sum(axis=1) + 0.01 for side in (returns > 0, returns < 0))
    weekly = (
        (close >= 1).mean(axis=1),
        close @ time / (time @ time),
        high_first.astype(float),
        (high - low).mean(axis=1),
        up / down,
    )
    return {
        f"x_day{day}_{part}": values[:, day - 1]
        for day in DAYS
        for part, values in zip(DAILY, daily, strict=True)
    } | {f"x_week_{part}": values for part, values in zip(WEEKLY, weekly, strict=True)}


def prospectus(terms: Frame, declared: Frame) -> dict[str, Array]:
    """The deal's terms, and the numbers that `market.yaml` declares.

    A price file brings none of them, so they are context: a forecast can be made without.
    """
    numbers = {**terms[RATIOS], **declared.apply(pd.to_numeric, errors="coerce")}
    return {CONTEXT + name: signed_log(v.to_numpy(float)) for name, v in numbers.items()}


def summary(examples: Frame) -> Array:
    """The tabular features: all but the paper's own."""
    names = sorted(set(features(examples)) - set(SEQUENCE))
    values: Array = examples[names].to_numpy(float)
    return values


def signed_log(values: Array) -> Array:
    squashed: Array = np.sign(values) * np.log1p(abs(values))
    return squashed
