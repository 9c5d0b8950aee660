"""The paper's baseline: the mean of the last four weeks."""

from ipocast.issuance.rules import MovingAverage


class MA4(MovingAverage):
    weeks = 4


MODEL = MA4
