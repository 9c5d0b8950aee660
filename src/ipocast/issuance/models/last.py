"""The paper's baseline: next week is like this one."""

from ipocast.issuance.rules import MovingAverage


class Last(MovingAverage):
    weeks = 1


MODEL = Last
