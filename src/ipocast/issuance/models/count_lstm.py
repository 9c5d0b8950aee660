"""An LSTM that corrects the anchor, under a negative-binomial likelihood."""

from typing import Annotated

import numpy as np
import pandas as pd
import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn

from ipocast.core.model import Frame, Span, State
from ipocast.issuance.anchor import Anchored
from ipocast.issuance.counts import DISPERSION, MEAN, USUAL_DISPERSION
from ipocast.issuance.params import Lookback
from ipocast.issuance.recurrent import Recurrent
from ipocast.issuance.weeks import HORIZONS
from ipocast.training.network import Arrays, Batch, Network, Shapes

# No correction, of the mean or of the dispersion, goes beyond a factor of e to this power.
REACH = 2.0


class CountLSTM(Anchored, Network):
    lookback: Lookback = 8
    hidden: PositiveInt = 8
    dropout: Annotated[float, Field(ge=0, lt=1), Span(0, 0.4)] = 0.1
    learning_rate: Annotated[PositiveFloat, Span(2e-3, 1e-2, log=True)] = 5e-3
    weight_decay: Annotated[NonNegativeFloat, Span(0.1, 3, log=True)] = 1.0
    batch_size: PositiveInt = 256
    epochs: PositiveInt = 30
    patience: PositiveInt | None = 6
    averaging: float = Field(0.6, ge=0, lt=1)

    def learn(self, train: Frame, seed: int) -> tuple[State, Arrays]:
        state = self.fit_anchor(train)
        return state, self.inputs(state, train) | self.targets(state, train)

    def inputs(self, state: State, examples: Frame) -> Arrays:
        seen = self.read(state, examples)
        ahead = examples[["horizon"]].to_numpy() == HORIZONS
        # Signals are shrunk to about the paces' size, so that weight decay treats both alike.
        extra = np.hstack([seen.pace, 0.5 * seen.signals, ahead])
        weeks = seen.past[:, self.lookback - 1 :: -1].copy()
        return {"weeks": weeks, "extra": extra, "anchor": np.log(seen.anchor)}

    def targets(self, state: State, examples: Frame) -> Arrays:
        return {"count": examples["actual_count"].to_numpy(), "weight": self.weights(examples)}

    def architecture(self, members: int, shapes: Shapes) -> nn.Module:
        module = Recurrent(members, shapes, self.hidden, 2, self.dropout)
        # Training starts from the anchor itself.
        for weights in module.head.parameters():
            nn.init.zeros_(weights)
        return module

    def loss(self, outputs: Batch, batch: Batch, epoch: int) -> Tensor:
        shift, spread = _corrections(outputs["out"])
        counts = torch.distributions.NegativeBinomial(
            (-spread).exp(), logits=batch["anchor"] + shift + spread, validate_args=False
        )
        losses: Tensor = -batch["weight"] * counts.log_prob(batch["count"])
        return losses

    def beliefs(self, state: State, outputs: Arrays, examples: Frame) -> Frame:
        factor, spread = (
            c.exp().mean(0).numpy() for c in _corrections(torch.tensor(outputs["out"]))
        )
        mean = self.read(state, examples).anchor * factor
        return pd.DataFrame({MEAN: mean, DISPERSION: spread}, examples.index)


def _corrections(out: Tensor) -> tuple[Tensor, Tensor]:
    """The log of the mean over the anchor, and the log of the dispersion."""
    shift, spread = (REACH * (out / REACH).tanh()).unbind(-1)
    return shift, spread + float(np.log(USUAL_DISPERSION))


MODEL = CountLSTM
