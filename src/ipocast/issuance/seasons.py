"""What the calendar says of a week, as the terms of a regression."""

import numpy as np
import pandas as pd

from ipocast.core.model import Array
from ipocast.issuance.weeks import days_of, open_days

KNOTS = 52
# Saturday to Friday. Deals list late in the week, so those days decide if it is in a lull.
DAY_SHARES = np.array([0, 0, 0, 0.1, 0.2, 0.3, 0.4])


def calendar_terms(calendar: str | None, weeks: Array) -> tuple[Array, Array]:
    """Each week's habits, which follow the roadshows, and closures, which stop every deal.

    The time of year is a day, not a week number, so a 53-week year needs no rule. A term's scale
    sets its share of the ridge penalty: the larger, the freer.
    """
    closed, before = ~open_days(calendar, np.stack([weeks, weeks - 1]))
    days = pd.DatetimeIndex(days_of(weeks).ravel())
    dates = (100 * days.month + days.day).to_numpy().reshape(-1, 7)
    late_summer = ((dates >= 820) & (dates <= 908)) @ DAY_SHARES
    year_end = ((dates >= 1222) | (dates <= 104)) @ DAY_SHARES
    wednesday = (days.day_of_year.to_numpy()[4::7, None] - 1) / 365.25
    gaps = (KNOTS * (wednesday + 0.5) - np.arange(KNOTS)) % KNOTS - KNOTS / 2
    # Accounts go stale on the same day of each quarter, so the quarters share a rhythm.
    quarter = 8 * np.pi * wednesday * np.arange(1, 4)
    habits = [np.maximum(1 - abs(gaps), 0), np.sin(quarter), np.cos(quarter), 3 * late_summer]
    closures = [2 * closed.sum(axis=1), 4 * year_end]
    return np.column_stack([*habits, 1.5 * closed, 1.5 * before]), np.column_stack(closures)
