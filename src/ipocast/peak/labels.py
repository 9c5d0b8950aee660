"""What happened in a listing's first month. Prices are ratios to the offer price."""

import numpy as np

from ipocast.core.model import AUXILIARY, Array
from ipocast.market.months import MAX_DAYS, WEEK, Months

TYPES = np.array([1, 2, 3, 4])
LATER_DAYS = np.arange(WEEK + 1, MAX_DAYS + 1)
HIGH_TIMING, LOW_TIMING = f"{AUXILIARY}high_timing", f"{AUXILIARY}low_timing"
PATH = [
    f"{AUXILIARY}{part}_{day}" for day in LATER_DAYS for part in ("close", "high", "low", "volume")
]


def path_type(peak: Array, peak_day: Array, trough: Array, trough_day: Array) -> Array:
    """The paper's four types. The first rule that holds decides."""
    rules = [peak.round(6) <= 1, peak_day <= trough_day, trough.round(6) >= 1]
    return np.select(np.broadcast_arrays(*rules), [4, 1, 2], 3)


def possible_types(high: Array, low: Array) -> Array:
    """Which types [n, 4] the days so far leave open. Any path can still become a 1 or a 3."""
    always = np.ones(len(high), dtype=bool)
    return np.column_stack([always, low.round(6) >= 1, always, high.round(6) <= 1])


def labels(months: Months, day: int) -> dict[str, Array]:
    """Outcomes as seen from a day's close. They read the whole window, and are never features."""
    highs, lows = np.nan_to_num(months.high, nan=-np.inf), np.nan_to_num(months.low, nan=np.inf)
    peak, peak_day = highs.max(axis=1), highs.argmax(axis=1) + 1
    trough, trough_day = lows.min(axis=1), lows.argmin(axis=1) + 1
    close, left = months.close[:, day - 1], months.listings["window_days"].to_numpy() - day
    return {
        "actual_peak_pct": peak - 1,
        "actual_peak_price": peak * months.listings["offer_price"].to_numpy(),
        "actual_peak_day": peak_day,
        "actual_path_type": path_type(peak, peak_day, trough, trough_day),
        "actual_new_high": peak_day > day,
        "actual_upside": highs[:, day:].max(axis=1) / close - 1,
        "actual_drawdown": lows[:, day:].min(axis=1) / close - 1,
        "actual_trough_pct": trough - 1,
        "actual_trough_day": trough_day,
        # How far through the days left the later high and low come, from 0 to 1.
        HIGH_TIMING: (highs[:, day:].argmax(axis=1) + 0.5) / left,
        LOW_TIMING: (lows[:, day:].argmin(axis=1) + 0.5) / left,
    }


def later_path(months: Months) -> dict[str, Array]:
    """Every bar after week one, and the last close: the networks' auxiliary targets."""
    later = [prices[:, WEEK:] for prices in (months.close, months.high, months.low)]
    volume = months.volume[:, WEEK:] / (np.nansum(months.volume[:, :WEEK], axis=1)[:, None] + 1e-9)
    path = np.stack([*later, np.log1p(volume)], axis=-1).reshape(len(volume), len(PATH))
    last = months.listings["days_seen"].to_numpy() - 1
    last_close = months.close[np.arange(len(last)), last]
    return {f"{AUXILIARY}last_close": last_close, **dict(zip(PATH, path.T, strict=True))}
