"""The simulated stock index, its volatility, and the money supply."""

import numpy as np
import pandas as pd

from ipocast.market.simulate.draws import heavy, spells

# M2's yearly growth from each month on: steady, a surge, a contraction, a recovery.
M2_GROWTH = {"1900-01": 0.055, "2020-03": 0.17, "2022-04": -0.04, "2023-11": 0.035}


def tables(rng: np.random.Generator, days: pd.DatetimeIndex) -> dict[str, pd.DataFrame]:
    vix = 9 + 9 * np.exp(0.6 * spells(rng, len(days), 0.98))
    returns = 0.0004 + vix / 100 / np.sqrt(252) * heavy(rng, len(days))
    # A month's M2 is public from the first day of the month after next.
    months = pd.date_range(days[0], days[-1], freq="MS")[:-2]
    rates = pd.Series(M2_GROWTH.values(), pd.to_datetime(list(M2_GROWTH)))
    growth = rates.asof(months).to_numpy() / 12 + rng.normal(0, 0.001, len(months))
    return {
        "index": pd.DataFrame({"date": days, "value": (5000 * np.exp(returns.cumsum())).round(2)}),
        "vix": pd.DataFrame({"date": days, "value": vix.round(2)}),
        "m2": pd.DataFrame({"date": months, "value": (13000 * np.exp(growth.cumsum())).round(1)}),
    }
