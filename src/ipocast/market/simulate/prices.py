"""Simulated daily bars for each deal's first weeks."""

import numpy as np
import pandas as pd

from ipocast.market.simulate.draws import heavy

DAYS = 25
MOMENTUM = 0.5  # of the log return from the first open to day 5's close, repeated by day 21
# Volatility fades over the first days.
FADE = 1 + 1.7 * np.exp(-1.2 * np.arange(DAYS))


def bars(
    rng: np.random.Generator,
    deals: pd.DataFrame,
    days: pd.DatetimeIndex,
    index: pd.DataFrame,
    signal: float,
) -> pd.DataFrame:
    """Bars on the scale of later splits, as vendors give them. Arrays are [deal, day]."""
    count = len(deals)
    shape = (count, DAYS)
    day = np.arange(1, DAYS + 1)
    position = days.get_indexer(deals["listing_date"])[:, None] + day - 1
    position = position.clip(max=len(days) - 1)
    market = np.log(index.set_index("date")["value"]).diff().reindex(days).fillna(0).to_numpy()

    # SPACs and funds hold cash, and barely move.
    lively = np.where(deals[["security_type"]] == "operating", 1, 0.02)
    own = rng.lognormal(0, 0.45, (count, 1))
    volatility = 0.03 * own * FADE
    pop = 0.09 * own * heavy(rng, (count, 1)) + 0.13 * rng.exponential(size=(count, 1)) - 0.01
    gaps = 0.35 * volatility * heavy(rng, shape)
    gaps[:, :1] = pop + signal * deals[["quality"]].to_numpy()
    moves = volatility * heavy(rng, shape) + market[position]
    week_one = (moves[:, :5].sum(axis=1) + gaps[:, 1:5].sum(axis=1))[:, None]
    moves[:, 5:21] += signal * MOMENTUM * week_one / 16

    close = (gaps + moves).cumsum(axis=1)
    opening = close - moves
    above, below = 0.5 * volatility * rng.exponential(size=(2, *shape))
    logs = {
        "open": opening,
        "high": np.maximum(opening, close) + above,
        "low": np.minimum(opening, close) - below,
        "close": close,
    }
    offer, scale, shares = (
        deals[[name]].to_numpy() for name in ("offer_price", "price_scale", "offer_shares")
    )
    traded = {
        name: (offer * np.exp(lively * log)).round(2).clip(min=0.01) * scale
        for name, log in logs.items()
    }
    turnover = 0.55 * own * (0.03 + 0.97 * day**-2.5) * rng.lognormal(0, 0.5, shape)
    traded["volume"] = np.ceil(shares * turnover / scale)

    # Some listings have no prices at all, and a few are delisted in their second week.
    last_day = rng.choice([DAYS, 0, 8], count, p=[0.96, 0.03, 0.01])
    last_day[deals["certain"]] = DAYS
    table = deals.loc[deals.index.repeat(DAYS), ["ticker", "listing_date"]].assign(
        date=days[position.ravel()],
        **{name: values.round(4).ravel() for name, values in traded.items()},
    )
    return table[(day <= last_day[:, None]).ravel()]
