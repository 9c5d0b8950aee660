"""The paper's mixture of experts: a GRU, and an expert for each path type."""

from typing import ClassVar

from torch import nn

from ipocast.peak.network import PeakNetwork
from ipocast.training.layers import GRU


class MixtureOfExperts(PeakNetwork):
    experts: ClassVar[bool] = True

    def encoder(self, members: int, inputs: int) -> nn.Module:
        return GRU(members, inputs, self.hidden)


MODEL = MixtureOfExperts
