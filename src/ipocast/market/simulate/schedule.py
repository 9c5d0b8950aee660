"""When simulated deals are planned, and which of them go ahead."""

import numpy as np
import pandas as pd

from ipocast.market.simulate.draws import spells

PLANNED_A_WEEK = 9.2
MOOD_EFFECT = 2.5  # log-odds of going ahead, for each standard deviation of last week's valence
WEEKDAYS = np.array([0, 0.15, 0.23, 0.31, 0.31])
# Activity by ISO week: lulls around the new year and in late August, rushes before the breaks.
SEASON = {1: 0.3, 2: 0.6, 5: 1.5, 6: 1.6, 8: 0.8, 26: 1.6, 29: 1.4, 30: 1.6, 33: 0.8, 34: 0.35}
SEASON |= {35: 0.15, 36: 0.25, 37: 0.7, 39: 1.4, 43: 1.4, 50: 1.5, 52: 0.15, 53: 0.1}
# Trading days from the end at which an ordinary deal always lists, so there is one to forecast.
CERTAIN = np.array([-15, -11, -7, -6, -2, 3, 4, 5])


def schedule(
    rng: np.random.Generator,
    days: pd.DatetimeIndex,
    end: pd.Timestamp,
    valence: pd.Series,
    scale: float,
) -> pd.DataFrame:
    """Planned deals in date order: `listing_date`, `proceeds` (it lists) and `certain`."""
    week, fridays = pd.factorize(friday_of(pd.Series(days)))
    heat = np.exp(0.5 * spells(rng, len(fridays), 0.96))
    heat *= rng.gamma(25, 1 / 25, len(fridays)) / heat.mean()
    season = fridays.isocalendar()["week"].map(SEASON).fillna(1.05).to_numpy(float)
    holiday = np.where(np.bincount(week) < 5, 0.6, 1)
    rate = scale * PLANNED_A_WEEK * (heat * season * holiday)[week] * WEEKDAYS[days.day_of_week]

    drawn = days.repeat(rng.poisson(rate))
    deals = pd.DataFrame({"listing_date": drawn.append(days[days.get_loc(end) + CERTAIN])})
    deals["certain"] = deals.index >= len(drawn)
    last_week = friday_of(deals["listing_date"]) - pd.Timedelta(weeks=1)
    log_odds = MOOD_EFFECT * last_week.map(valence).fillna(0)
    deals["proceeds"] = deals["certain"] | (rng.logistic(size=len(deals)) < log_odds)
    return deals.sort_values("listing_date", kind="stable", ignore_index=True)


def friday_of(dates: pd.Series) -> pd.Series:
    """The Friday that ends each date's week."""
    return dates + pd.to_timedelta((4 - dates.dt.day_of_week) % 7, unit="D")
