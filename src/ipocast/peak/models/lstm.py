"""The paper's matched LSTM."""

from torch import nn

from ipocast.peak.network import PeakNetwork
from ipocast.training import layers


class LSTM(PeakNetwork):
    def encoder(self, members: int, inputs: int) -> nn.Module:
        return layers.LSTM(members, inputs, self.hidden)


MODEL = LSTM
