"""How old each of a market's tables is."""

import pandas as pd

from ipocast.market.market import Market

# The column that dates a table, and the days after which it is stale. M2 is published late.
WATCHED = {
    "offerings": ("date", 7),
    "upcoming": ("seen", 7),
    "bars": ("date", 5),
    "filings": ("date", 7),
    "chart": ("date", 7),
    "index": ("date", 5),
    "vix": ("date", 5),
    "m2": ("date", 100),
    "ipos": ("listing_date", 60),
}


def ages(market: Market, today: pd.Timestamp) -> pd.DataFrame:
    rows = []
    for name, (column, limit) in WATCHED.items():
        if name in market.tables:
            newest = (
                market.offerings_through
                if name == "offerings"
                else market.tables[name][column].max()
            )
            if pd.isna(newest) or newest is None:
                rows.append((name, "", "", "empty"))
            else:
                age = max((today - newest).days, 0)
                rows.append(
                    (name, f"{newest:%Y-%m-%d}", f"{age:,}", "stale" if age > limit else "fresh")
                )
    return pd.DataFrame(rows, columns=["Table", "Newest", "Days old", "State"])
