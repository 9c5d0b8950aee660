"""Telling SPACs and funds from operating companies, by what a deal list shows."""

import pandas as pd

from ipocast.market.listings import SPAC_PRICE

_SHELL = r"(?i)\b(?:acquisitions?|spac|blank check)\b"
_FUND = (
    r"(?i)\b(?:funds?|etf|muni|municipal|(?:income|term|opportunit\w+) trust|"
    r"(?:gold|silver|platinum|bitcoin|ether\w*|commodity) trust)\b"
)
# Old lists cut a closed-end fund's name short, but it sells at a round price and names its trade.
_FUND_PRICES = (15, 20, 25)
_FUND_TRADE = (
    r"(?i)\b(?:fn?d|mun|income|dividend|yield|bond|preferred|convertible|floating|opport\w*|mlp|"
    r"total return|nuveen|eaton vance|blackrock|pimco|calamos|cohen & steers|first tr\w*|"
    r"western asset)\b"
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
    closed_end = deals["offer_price"].isin(_FUND_PRICES) & name.str.contains(_FUND_TRADE)
    fund = (name.str.contains(_FUND) | closed_end) & ~name.str.contains(_PROPERTY)
    return pd.Series("operating", deals.index, "str").case_when(
        [
            (name.str.contains(_SHELL), "spac"),
            (fund | (deals["exchange"] == "NYSE Arca"), "fund"),
            ((deals["offer_price"] == SPAC_PRICE) & (units | large), "spac"),
        ]
    )
