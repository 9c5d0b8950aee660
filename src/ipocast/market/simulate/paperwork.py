"""The calendars and filings that simulated deals leave behind."""

import numpy as np
import pandas as pd

from ipocast.market.simulate.schedule import friday_of

DAY = pd.Timedelta(days=1)


def offerings(listed: pd.DataFrame) -> pd.DataFrame:
    columns = ["date", "cik", "company", "offer_price", "offer_shares"]
    return listed.rename(columns={"listing_date": "date"})[columns]


def upcoming(planned: pd.DataFrame, end: pd.Timestamp) -> pd.DataFrame:
    """Friday's view of the next week, and each deal again on the eve of its listing.

    Friday's view is blind to which deals go ahead, so it cannot stand in for the chart's mood.
    """
    announced = planned[planned["certain"] | (planned.index % 2 == 0)]
    going = planned[planned["proceeds"]]
    seen = pd.concat(
        [
            announced.assign(seen=friday_of(announced["listing_date"]) - 7 * DAY),
            going.assign(seen=going["listing_date"] - DAY),
        ]
    ).rename(columns={"listing_date": "expected_date", "cik": "deal_id"})
    columns = ["seen", "ticker", "expected_date", "deal_id", "company", "exchange"]
    columns += ["security_type", "offer_shares", "range_low", "range_high"]
    snapshots = seen.loc[seen["seen"] <= end, columns].drop_duplicates(["seen", "ticker"])
    return snapshots.sort_values(["seen", "ticker"])


def filings(rng: np.random.Generator, planned: pd.DataFrame, end: pd.Timestamp) -> pd.DataFrame:
    """A registration and its amendment, then a final prospectus or a withdrawal."""

    def filed(form: str, earliest: int, latest: int) -> pd.DataFrame:
        wait = rng.integers(earliest, latest + 1, len(planned))
        dates = np.busday_offset(planned["listing_date"].to_numpy("datetime64[D]"), wait)
        return pd.DataFrame({"date": dates, "cik": planned["cik"], "form": form})

    final, withdrawal = filed("424B4", 0, 1), filed("RW", 10, 60)
    table = pd.concat(
        [
            filed("S-1", -70, -18),
            filed("S-1/A", -15, -5),
            final[planned["proceeds"]],
            withdrawal[~planned["proceeds"]],
        ]
    )
    return table[table["date"] <= end].sort_values(["date", "cik"])
