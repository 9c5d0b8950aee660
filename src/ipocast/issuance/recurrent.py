"""The architecture that both LSTMs share: one layer, and a linear head."""

import torch
from torch import nn

from ipocast.training.layers import LSTM, Dropout, Linear
from ipocast.training.network import Batch, Shapes


class Recurrent(nn.Module):
    """From `weeks` [members, batch, steps, inputs] and `extra` [members, batch, more] to `out`."""

    def __init__(
        self, members: int, shapes: Shapes, hidden: int, outputs: int, dropout: float
    ) -> None:
        super().__init__()
        self.drop = Dropout(dropout)
        self.lstm = LSTM(members, shapes["weeks"][-1], hidden)
        self.head = Linear(members, hidden + shapes["extra"][-1], outputs)

    def forward(self, batch: Batch) -> Batch:
        weeks = batch["weeks"]
        # As in Keras, an input that is dropped stays dropped for the whole sequence.
        state = self.lstm(weeks * self.drop(torch.ones_like(weeks[:, :, :1])))
        return {"out": self.head(torch.cat([state, batch["extra"]], dim=-1))}
