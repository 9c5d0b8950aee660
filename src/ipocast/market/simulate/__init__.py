"""The simulated `demo` market: every table of the format, with known planted signals."""

import numpy as np
import pandas as pd

from ipocast.core.errors import InputError
from ipocast.market.calendar import sessions
from ipocast.market.config import MarketConfig
from ipocast.market.market import Market
from ipocast.market.reader import conform
from ipocast.market.simulate import deals, economy, music, paperwork, prices
from ipocast.market.simulate.schedule import schedule

END = pd.Timestamp("2025-11-14")
CALENDAR = "XNYS"


def simulate(
    seed: int = 0, *, years: int = 8, scale: float = 1.0, signal: float = 1.0, mood: float = 1.0
) -> Market:
    """A market of `years` years up to `END`, with `scale` times the usual deals and chart rows.

    `signal` and `mood` multiply the planted effects, and change no random draw.
    """
    if years < 1 or scale <= 0:
        raise InputError("A simulated market needs at least one year, and a scale above zero.")
    for_economy, for_music, for_schedule, for_deals, for_prices, for_papers = np.random.default_rng(
        seed
    ).spawn(6)
    start = END - pd.Timedelta(days=364 * years - 1)  # a Saturday, so every week is whole
    days = sessions(CALENDAR, start - pd.Timedelta(weeks=60), END + pd.Timedelta(weeks=20))

    macro = economy.tables(for_economy, days[days <= END])
    charts = music.tables(for_music, start, END, scale)
    valence = music.weekly_valence(**charts)
    planned = schedule(for_schedule, days[days >= start], END, mood * valence, scale)
    # Deals that never list are drawn too, so that `mood` only chooses among the same deals.
    planned = deals.describe(for_deals, planned)
    bars = prices.bars(for_prices, planned, days, macro["index"], signal)

    listed = planned[planned["proceeds"] & (planned["listing_date"] <= END)]
    tables = {
        "ipos": listed,
        "bars": bars[bars["ticker"].isin(listed["ticker"]) & (bars["date"] <= END)],
        "offerings": paperwork.offerings(listed),
        "upcoming": paperwork.upcoming(planned, END),
        "filings": paperwork.filings(for_papers, planned, END),
        **charts,
        **macro,
    }
    config = MarketConfig(
        name="demo",
        simulated=True,
        calendar=CALENDAR,
        min_offer_price=5,
        offerings_through=END.date(),
        features=["sector"],
    )
    return Market(
        config,
        {name: conform(table, name, config, "demo", strict=True) for name, table in tables.items()},
    )
