"""The cases that are trained for: each is a set of input groups that its model never sees."""

from ipocast.underperformance.inputs import (
    COMPANY,
    DECLARED,
    DEMAND,
    PRICE,
    RANGE,
    SHARES,
    Inputs,
    case_name,
)

COMPLETE = case_name(())
# A deal takes the first case that hides all it lacks, so a case precedes any that hides more.
# Each case before pricing has a priced twin, which gives its scenarios.
HIDDEN = (
    (),
    (DEMAND,),
    (RANGE,),
    (SHARES,),
    (DEMAND, DECLARED),
    (DECLARED, COMPANY),
    (DECLARED, COMPANY, RANGE),
    (DEMAND, DECLARED, COMPANY),
    (DEMAND, DECLARED, COMPANY, RANGE),
    (DEMAND, DECLARED, COMPANY, SHARES),
    (DEMAND, DECLARED, COMPANY, RANGE, SHARES),
    (PRICE,),
    (PRICE, DECLARED),
    (PRICE, DECLARED, COMPANY),
    (PRICE, DECLARED, COMPANY, SHARES),
    (PRICE, DECLARED, COMPANY, RANGE, SHARES),
)


def cases(inputs: Inputs) -> dict[str, frozenset[str]]:
    """A market's cases by name. Those that differ only in groups that it has not are one."""
    hidden = ({*groups, *inputs.late} if PRICE in groups else groups for groups in HIDDEN)
    own = (frozenset(inputs.groups).intersection(groups) for groups in hidden)
    return {case_name(groups): groups for groups in own}


def case_for(inputs: Inputs, blank: str) -> str:
    lacking = inputs.lacking(blank)
    return next(name for name, hidden in cases(inputs).items() if lacking <= hidden)


def unpriced(inputs: Inputs) -> list[str]:
    return [name for name, hidden in cases(inputs).items() if PRICE in hidden]
