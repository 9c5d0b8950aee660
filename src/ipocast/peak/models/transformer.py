"""The paper's matched Transformer: learnt positions, four heads, and a mean over the days."""

import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from ipocast.market.months import WEEK
from ipocast.peak.network import PeakNetwork
from ipocast.training.layers import EncoderLayer, Linear

HEADS = 4


class Encoder(nn.Module):
    def __init__(self, members: int, inputs: int, size: int, layers: int, dropout: float) -> None:
        super().__init__()
        self.embed = Linear(members, inputs, size)
        self.positions = nn.Parameter(0.02 * torch.randn(members, 1, WEEK, size))
        self.layers = nn.Sequential(
            *(EncoderLayer(members, size, HEADS, 2 * size, dropout) for _ in range(layers))
        )

    def forward(self, days: Tensor) -> Tensor:
        encoded: Tensor = self.layers(self.embed(days) + self.positions)
        return encoded.mean(2)


class Transformer(PeakNetwork):
    layers: PositiveInt = 1

    def encoder(self, members: int, inputs: int) -> nn.Module:
        return Encoder(members, inputs, self.hidden, self.layers, self.dropout)


MODEL = Transformer
