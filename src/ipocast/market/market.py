"""A market in memory, and what of it was public on a given day."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from ipocast.core.errors import InputError
from ipocast.market.calendar import Day
from ipocast.market.config import MarketConfig
from ipocast.market.listings import listing_as_of, outcome_known_at

# The column that says when a row became public. `ipos`, `m2` and `tracks` have their own rules.
_PUBLISHED = {
    "bars": "date",
    "offerings": "date",
    "upcoming": "seen",
    "filings": "date",
    "chart": "date",
    "vix": "date",
    "index": "date",
}
SET_ASIDE = {"table": "str", "file": "str", "row": "int64", "ticker": "str", "cause": "str"}


_NOTHING = pd.DataFrame({name: pd.Series(dtype=kind) for name, kind in SET_ASIDE.items()})


def nothing_set_aside() -> pd.DataFrame:
    return _NOTHING.copy(deep=False)


def m2_known_at(dates: pd.Series) -> pd.Series:
    """M2 for month M is usable from the first day of M+2."""
    months = dates.to_numpy().astype("datetime64[M]") + np.timedelta64(2, "M")
    return pd.Series(months.astype("datetime64[ns]"), index=dates.index)


@dataclass(frozen=True, eq=False)
class Market:
    """Settings and typed tables. A table that the market lacks is an absent key."""

    config: MarketConfig
    tables: Mapping[str, pd.DataFrame]
    set_aside: pd.DataFrame = field(default_factory=nothing_set_aside)

    @property
    def offerings_through(self) -> pd.Timestamp | None:
        """The last day that `offerings` covers."""
        if self.config.offerings_through is not None:
            return pd.Timestamp(self.config.offerings_through).as_unit("ns")
        offerings = self.tables.get("offerings")
        return None if offerings is None or offerings.empty else offerings["date"].max()

    @cached_property
    def through(self) -> pd.Timestamp:
        """The last day that the data covers. A listing still to come covers no day."""
        days = [self.offerings_through if "offerings" in self.tables else None]
        days += [self.tables[t][by].max() for t, by in _PUBLISHED.items() if t in self.tables]
        if (ipos := self.tables.get("ipos")) is not None:
            returns = ipos.filter(["first_day_return", "outcome_return"])
            days.append(ipos["listing_date"][returns.notna().any(axis=1)].max())
            if "outcome_date" in ipos and "outcome_return" in ipos:
                days.append(ipos["outcome_date"][ipos["outcome_return"].notna()].max())
            if all(map(pd.isna, days)):
                days.append(listing_as_of(ipos, self.config).max())
        if all(map(pd.isna, days)):
            raise InputError(f"market {self.config.name} has no dated rows")
        return max(filter(pd.notna, days))

    def cut(self, day: Day) -> "Market":
        """Only what was public by the close of `day`."""
        day = pd.Timestamp(day).normalize()
        tables = dict(self.tables)
        for name, table in self.tables.items():
            if name in _PUBLISHED:
                tables[name] = table[table[_PUBLISHED[name]] <= day]
            elif name == "m2":
                tables[name] = table[m2_known_at(table["date"]) <= day]
            elif name == "ipos":
                tables[name] = _ipos_by(table, self.config, day)
        if "tracks" in tables and "chart" in tables:
            tracks = tables["tracks"]
            tables["tracks"] = tracks[tracks["track_id"].isin(tables["chart"]["track_id"].unique())]
        config = self.config
        if (covered := self.offerings_through) is not None:
            config = config.model_copy(update={"offerings_through": min(covered, day).date()})
        tables = {name: table.reset_index(drop=True) for name, table in tables.items()}
        return Market(config, tables, self.set_aside)


def _ipos_by(ipos: pd.DataFrame, config: MarketConfig, day: pd.Timestamp) -> pd.DataFrame:
    ipos = ipos[listing_as_of(ipos, config) <= day]
    settled = outcome_known_at(ipos, config) <= day
    known = {
        "first_day_return": ipos["listing_date"] <= day,
        "outcome_return": settled,
        "outcome_date": settled,
    }
    return ipos.assign(**{name: ipos[name].where(by) for name, by in known.items() if name in ipos})
