"""Telling SPACs and funds from operating companies, by what a deal list shows."""

import pandas as pd

_SHELL = r"(?i)\b(?:acquisitions?|spac|blank check)\b"
_FUND = (
    r"(?i)\b(?:funds?|etf|muni|municipal|(?:income|term|opportunit\w+) trust|"
    r"(?:gold|silver|platinum|bitcoin|ether\w*|commodity) trust)\b"
)
_PROPERTY = r"(?i)\b(?:propert\w+|realty|reit)\b"
_BANK = r"(?i)banc|bank|savings"  # thrifts convert at $10 a share
_LEAST_SPAC_SHARES = 7.5e6


def security_type(deals: pd.DataFrame) -> pd.Series:
    """`spac`, `fund` or `operating`, from `ticker`, `company`, `exchange`, price and shares.

    Names are today's, so a SPAC that has merged is known only by its terms: $10 units, or a large
    sale of $10 shares.
    """
    name = deals["company"].fillna("")
    units = deals["ticker"].str.fullmatch(r"[A-Z]{3,}U|.+[.'/-]UN?")
    large = (deals["offer_shares"] >= _LEAST_SPAC_SHARES) & ~name.str.contains(_BANK)
    fund = name.str.contains(_FUND) & ~name.str.contains(_PROPERTY)
    return pd.Series("operating", deals.index, "str").case_when(
        [
            (name.str.contains(_SHELL), "spac"),
            (fund | (deals["exchange"] == "NYSE Arca"), "fund"),
            ((deals["offer_price"] == 10) & (units | large), "spac"),
        ]
    )
