"""A market's offerings as examples: a row for each Friday and each week ahead."""

from functools import lru_cache

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from ipocast.core.errors import InputError
from ipocast.core.model import Array, Frame
from ipocast.issuance.mood import MOOD_WEEKS, mood_columns, weekly_mood
from ipocast.issuance.signals import CLIMATE, signals
from ipocast.issuance.weeks import HORIZONS, distinct, friday, open_days, whole_weeks
from ipocast.market.listings import SPAC_PRICE
from ipocast.market.market import Market

HISTORY, LEAST_HISTORY = 39, 4
# `x_count_0` is the week that ends on `as_of`, and `x_count_1` the week before.
COUNTS = [f"x_count_{ago}" for ago in range(HISTORY)]


def decay(half_life: float) -> Array:
    """A weight for each of `COUNTS`."""
    return 0.5 ** (np.arange(HISTORY) / half_life)


def weekly_examples(market: Market, context: Market | None, *, only_open: bool = False) -> Frame:
    weeks = covered_weeks(market)
    offerings, calendar = market.tables["offerings"], market.config.calendar
    counts = distinct(offerings["date"], offerings["cik"], weeks)
    asked = np.arange(len(weeks) - 1 if only_open else LEAST_HISTORY - 1, len(weeks))
    row, horizon = (a.ravel() for a in np.meshgrid(asked, HORIZONS, indexing="ij"))
    ending = friday(weeks[row] + horizon)
    ahead = sliding_window_view(np.append(counts[1:], [np.nan] * len(HORIZONS)), len(HORIZONS))
    actual = ahead[row, horizon - 1]
    known = ~np.isnan(actual)
    about = {
        "week_ending": ending,
        "horizon": horizon,
        "primary": horizon == 1,
        "calendar": calendar or "",
        "as_of": friday(weeks[row]),
        # All four weeks ahead fall on the same side of the holdout's edge as the first.
        "dated": friday(weeks[row]) + np.timedelta64(1, "D"),
        "known_at": np.where(known, ending, np.datetime64("NaT", "ns")),
        "open": row == len(weeks) - 1,
        "excluded": "",
        "problem": "",
        "unlabelled": np.where(known, "", "offerings do not cover the whole week"),
        "actual_count": actual,
        "actual_aux_total": ahead.cumsum(axis=1)[row, horizon - 1],
        "x_trading_days": open_days(calendar, weeks[row] + horizon).sum(axis=1),
        "x_spac_share": _spac_share(offerings, weeks)[row],
    }
    parts = [pd.DataFrame(_lags(counts, HISTORY)[row], columns=COUNTS)]
    if context is None:
        about["has_context"] = False
    else:
        signs = _context(context, weeks[asked[0]], weeks[-1])
        parts.append(signs.take(row - asked[0]).reset_index(drop=True))
    return pd.concat([pd.DataFrame(about), *parts], axis=1)


def covered_weeks(market: Market) -> Array:
    """The whole weeks from the first offering to `offerings_through`. All others are unknown."""
    dates, through = market.tables["offerings"]["date"], market.offerings_through
    weeks = np.arange(0)
    if len(dates) and through is not None:
        weeks = whole_weeks(market.config.calendar, dates.min(), through)
    if len(weeks) < LEAST_HISTORY:
        raise InputError(
            f"too short a history: the offerings cover {len(weeks)} whole weeks, Saturday to "
            f"Friday, and an issuance forecast needs at least {LEAST_HISTORY}"
        )
    return weeks


def _lags(values: Array, size: int) -> Array:
    """[weeks, size], newest first, and blank before the first week."""
    return sliding_window_view(np.append([np.nan] * (size - 1), values), size)[:, ::-1]


def _spac_share(offerings: Frame, weeks: Array) -> Array:
    """The recent share of likely SPACs among deals with a price; blank if none has one."""
    price = offerings.get("offer_price", pd.Series(np.nan, offerings.index))
    spacs, priced = (
        np.nansum(_lags(distinct(rows["date"], rows["cik"], weeks), HISTORY) * decay(6), axis=1)
        for rows in (offerings[price == SPAC_PRICE], offerings[price.notna()])
    )
    # Five unseen ordinary deals keep a quiet market's one SPAC from being all of it.
    return np.where(priced > 0, spacs / (priced + 5), np.nan)


# Kept, as a server is asked about the same week again and again.
@lru_cache(maxsize=1)
def _context(market: Market, first: int, last: int) -> Frame:
    weeks = np.arange(first, last + 1)
    table = pd.DataFrame(signals(market, weeks), range(len(weeks)))
    climate = table.filter(CLIMATE)
    if {"chart", "tracks"} <= set(market.tables):
        span = np.arange(weeks[0] - MOOD_WEEKS + 1, weeks[-1] + 1)
        mood = weekly_mood(market.tables["chart"], market.tables["tracks"], span)
        # Single precision halves the widest part of the table.
        windows = sliding_window_view(mood.to_numpy(np.float32), MOOD_WEEKS, axis=0)[..., ::-1]
        names = [name for ago in range(MOOD_WEEKS) for name in mood_columns(ago)]
        flat = windows.transpose(0, 2, 1).reshape(len(weeks), -1)
        table = pd.concat([table, pd.DataFrame(flat, columns=names)], axis=1)
    fresh = climate.notna().all(axis=1) & table.notna().any(axis=1)
    return table.assign(has_context=fresh)
