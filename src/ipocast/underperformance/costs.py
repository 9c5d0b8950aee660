"""The flag from an investor's own costs, in place of a risk level."""

from collections.abc import Mapping
from math import inf

from ipocast.core.errors import InputError
from ipocast.underperformance.ippf import DEFAULT_RISK

# A served model's parameter needs a default, so costs of zero stand for none given.
OPTIONS = {"risk": DEFAULT_RISK, "loss": 0.0, "missed_gain": 0.0}


def check(options: Mapping[str, float]) -> None:
    if not 0 <= options["risk"] <= 1:
        raise InputError(f"risk is {options['risk']:g}: give 0 (averse) to 1 (tolerant)")
    if any(costs := (options["loss"], options["missed_gain"])):
        if not all(0 < cost < inf for cost in costs):
            raise InputError("loss and missed_gain go together, and must be above zero")
        if options["risk"] != DEFAULT_RISK:
            raise InputError("give either risk, or loss and missed_gain")


def break_even(options: Mapping[str, float]) -> float | None:
    """The chance p at which buying, p * loss, costs as much as avoiding, (1 - p) * missed_gain."""
    loss, gain = options["loss"], options["missed_gain"]
    return gain / (loss + gain) if loss else None
