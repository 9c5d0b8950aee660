"""A market's inputs in the groups that go missing together, and which of them a deal lacks."""

from collections.abc import Collection
from itertools import compress
from typing import Self

import pandas as pd

from ipocast.core.model import FEATURE, Frame, columns
from ipocast.core.params import Strict
from ipocast.market.config import MarketConfig
from ipocast.market.schemas import simplify
from ipocast.market.terms import TERMS

PRICE, DEMAND, DECLARED = "price", "subscription figures", "declared columns"
COMPANY, RANGE, SHARES = "company figures", "range", "size"
DEAL = {
    PRICE: ["offer_price"],
    RANGE: ["range_low", "range_high"],
    SHARES: ["offer_value", "offer_shares"],
}
# The shares of past deals that have a column, for a model to rely on it and to count on it.
COMMON, USUAL = 0.5, 0.9
# The share of a group's usual columns that may be blank, and are then taken as typical.
TOLERATED = 0.2
MOST_NAMED = 3


def blanks(terms: Frame) -> pd.Series:
    """Each deal's blank inputs, a line each."""
    names, absent = [name.removeprefix(FEATURE) for name in terms], terms.isna().to_numpy()
    patterns = [row.tobytes() for row in absent]
    lines = {pattern: "\n".join(compress(names, pattern)) for pattern in set(patterns)}
    return pd.Series([lines[pattern] for pattern in patterns], terms.index, "str")


def case_name(hidden: Collection[str]) -> str:
    shown = (DECLARED, COMPANY, RANGE, SHARES)
    names = [name for name in (shown if PRICE in hidden else (DEMAND, *shown)) if name in hidden]
    listed = " or ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
    parts = "before pricing" * (PRICE in hidden), f"no {listed}" * bool(names)
    return ", ".join(filter(None, parts)) or "main inputs"


class Inputs(Strict):
    groups: dict[str, list[str]]
    # The groups that a forecast before pricing must not see.
    late: list[str]
    # The share of past deals that have each column.
    filled: dict[str, float]

    @classmethod
    def of(cls, config: MarketConfig, past: Frame | None = None) -> Self:
        declared = [name for name in config.features if name not in TERMS]
        demand = [
            name
            for name in declared
            if name in (config.pricing_only or ()) or simplify(name).startswith("subscription")
        ]
        groups = DEAL | {
            COMPANY: [name for name in TERMS if all(name not in own for own in DEAL.values())],
            DEMAND: demand,
            DECLARED: [name for name in declared if name not in demand],
        }
        # Until market.yaml says which of its columns come with pricing, any of them may.
        late = [PRICE, DEMAND, *[DECLARED] * (config.pricing_only is None)]
        shares = {} if past is None else past[columns(past, FEATURE)].notna().mean()
        return cls(
            groups={group: names for group, names in groups.items() if names},
            late=late,
            filled={name.removeprefix(FEATURE): share for name, share in shares.items()},
        )

    def lacking(self, blank: str) -> frozenset[str]:
        """The groups that a model relies on, and a deal with these `blanks` has too little of."""
        missing = set(blank.split("\n"))
        # Either measure of size will do, and half a range will not.
        if not missing.issuperset(DEAL[SHARES]):
            missing.difference_update(DEAL[SHARES])
        if missing.intersection(DEAL[RANGE]):
            missing.update(DEAL[RANGE])
        return frozenset(
            group
            for group in self.groups
            for common, usual in [(self._filled(group, COMMON), self._filled(group, USUAL))]
            if (common and missing.issuperset(common))
            or len(missing.intersection(usual)) > TOLERATED * len(usual)
        )

    def named(self, blank: str) -> list[str]:
        """The blank inputs that matter. A long group that is all blank goes by its own name."""
        missing, lacking, names = blank.split("\n"), self.lacking(blank), []
        for group in self.groups:
            expected = self._filled(group, COMMON if group in lacking else USUAL)
            absent = [name for name in expected if name in missing]
            names += [group] if absent == expected and len(absent) > MOST_NAMED else absent
        return names

    def _filled(self, group: str, least: float) -> list[str]:
        return [name for name in self.groups[group] if self.filled.get(name, 0) >= least]
