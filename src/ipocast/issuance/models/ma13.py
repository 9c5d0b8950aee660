"""The paper's baseline: the mean of the last quarter."""

from ipocast.issuance.rules import MovingAverage


class MA13(MovingAverage):
    weeks = 13


MODEL = MA13
