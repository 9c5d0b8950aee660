"""What the bars collector needs of a price vendor."""

import re
from typing import Protocol

import pandas as pd


class Vendor(Protocol):
    # Whether prices come adjusted for every split up to today, which a lost split would falsify.
    adjusts: bool

    def history(
        self, ticker: str, start: pd.Timestamp, end: pd.Timestamp, edition: str
    ) -> pd.DataFrame:
        """`date`, `open`, `high`, `low`, `close`, `volume` and `split`, or a ServiceError.

        `split` is new shares for each old one, 1 on most days. Prices are on the scale that
        follows the last row, so rows after `end` are included where they carry a split.
        """
        ...


def symbol(ticker: str) -> str:
    """Both vendors write a share class after a hyphen."""
    return re.sub(r"[^A-Z0-9]+", "-", ticker.upper())
