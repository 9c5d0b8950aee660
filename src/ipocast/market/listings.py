"""Which listings count, and when each is forecast and settled."""

import numpy as np
import pandas as pd

from ipocast.market.calendar import sessions
from ipocast.market.config import MarketConfig

# Nearly every SPAC sells units at this price, and few other issuers do.
SPAC_PRICE = 10
_UNITS = r"[A-Z]{4}U|.+[.-]U"
_LONGEST_CLOSURE = pd.Timedelta(days=60)


class Reasons:
    """The first reason given for each row, or "" where there is none."""

    def __init__(self, index: pd.Index) -> None:
        self.index, self.given = index, np.full(len(index), "", dtype=object)

    @property
    def first(self) -> pd.Series:
        return pd.Series(self.given, self.index, dtype="str")

    def add(self, where: object, reason: str, *details: object) -> None:
        """Each `{}` of the reason takes the row's own value from one of the `details`."""
        rows = np.flatnonzero((self.given == "") & np.asarray(where, dtype=bool))
        if len(rows):
            columns = [np.asarray(detail)[rows] for detail in details]
            columns = [c.astype("datetime64[D]") if c.dtype.kind == "M" else c for c in columns]
            self.given[rows] = [*map(reason.format, *columns)] if details else reason


def screen(ipos: pd.DataFrame, config: MarketConfig) -> pd.Series:
    """Why each listing is outside the listing tasks, or "". Prices are as offered."""
    reasons = Reasons(ipos.index)
    if "security_type" in ipos:
        kind = ipos["security_type"].astype("str").str.lower().fillna("blank")
        reasons.add(kind != "operating", "security_type is {}, not operating", kind)
    elif (at_ten := ipos["offer_price"] == SPAC_PRICE).any():
        units = at_ten & ipos["ticker"].str.fullmatch(_UNITS)
        reasons.add(units, "a SPAC unit, by its ticker and price; security_type overrides that")
    if (least := config.min_offer_price) is not None:
        reasons.add(ipos["offer_price"] < least, f"offer price below {least:,.15g}")
    if (least := config.min_offer_value) is not None:
        size = ipos.reindex(columns=["offer_value", "offer_shares"])
        value = size["offer_value"].fillna(size["offer_shares"] * ipos["offer_price"])
        reasons.add(value < least, f"offer value below {least:,.15g}")
        reasons.add(value.isna(), "offer value unknown")
    for column, values in config.exclude.items():
        if column in ipos:
            for value in values:
                reasons.add(matches(ipos[column], value), f"{column} {value} is excluded")
    return reasons.first


def matches(column: pd.Series, value: str) -> pd.Series:
    """Which cells hold a value that `exclude` names, in any letter case."""
    if pd.api.types.is_float_dtype(column):
        return column == pd.to_numeric(value, errors="coerce")
    return column.astype("str").str.lower() == value.strip().lower()


def listing_as_of(ipos: pd.DataFrame, config: MarketConfig) -> pd.Series:
    """The session before each listing: the last close at which it has not traded."""
    listed = ipos["listing_date"]
    if listed.empty:
        return listed.rename("as_of")
    days = sessions(config.calendar, listed.min() - _LONGEST_CLOSURE, listed.max())
    return pd.Series(days[days.searchsorted(listed) - 1], index=ipos.index, name="as_of")


def outcome_known_at(ipos: pd.DataFrame, config: MarketConfig) -> pd.Series:
    """When each `outcome_return` is public: `outcome_date`, else `horizon_days` after listing."""
    known = ipos["listing_date"] + pd.Timedelta(days=config.horizon_days)
    if "outcome_date" in ipos:
        known = ipos["outcome_date"].fillna(known)
    return known.rename("known_at")
