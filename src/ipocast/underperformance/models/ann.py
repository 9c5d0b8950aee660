"""The paper's dropout network, on the shared Lightning module."""

from itertools import pairwise
from typing import Annotated

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from ipocast.core.model import Array, Frame, Span, State
from ipocast.evaluation.calibration import logistic
from ipocast.training.layers import Dropout, Linear
from ipocast.training.network import Arrays, Batch, Network, Shapes
from ipocast.underperformance.beliefs import believe
from ipocast.underperformance.classifier import Prepared
from ipocast.underperformance.labels import BELOW


class Dense(nn.Module):
    def __init__(self, members: int, sizes: list[int], dropout: float) -> None:
        super().__init__()
        hidden = [
            layer
            for inputs, outputs in pairwise(sizes)
            for layer in (Linear(members, inputs, outputs), nn.ReLU(), Dropout(dropout))
        ]
        self.layers = nn.Sequential(*hidden, Linear(members, sizes[-1], 1))

    def forward(self, batch: Batch) -> Batch:
        return {"odds": self.layers(batch["inputs"])}


class ANN(Prepared, Network):
    layers: tuple[PositiveInt, ...] = (64, 32, 16)
    dropout: Annotated[float, Field(ge=0, lt=1), Span(0.1, 0.5)] = 0.2
    batch_size: Annotated[PositiveInt, Span(32, 128, log=True)] = 32
    epochs: PositiveInt = 200
    weight_decay: Annotated[NonNegativeFloat, Span(0, 2)] = 0
    clip: PositiveFloat | None = None

    def architecture(self, members: int, shapes: Shapes) -> nn.Module:
        return Dense(members, [*shapes["inputs"], *self.layers], self.dropout)

    def learn(self, train: Frame, seed: int) -> tuple[State, Arrays]:
        state, inputs, labels = self.prepare(train, seed)
        return state, _padded(inputs) | {"below": labels[:, None]}

    def inputs(self, state: State, examples: Frame) -> Arrays:
        return _padded(self.transform(state, examples))

    def targets(self, state: State, examples: Frame) -> Arrays:
        return {"below": examples[[BELOW]].to_numpy()}

    def loss(self, outputs: Batch, batch: Batch, epoch: int) -> Tensor:
        return functional.binary_cross_entropy_with_logits(
            outputs["odds"], batch["below"], reduction="none"
        )[..., 0]

    def beliefs(self, state: State, outputs: Arrays, examples: Frame) -> Frame:
        return believe(logistic(outputs["odds"][..., 0].astype(float)).mean(axis=0), examples)


def _padded(inputs: Array) -> Arrays:
    """A layer needs a column, even where no feature varies."""
    return {"inputs": inputs if inputs.shape[1] else np.zeros((len(inputs), 1))}


MODEL = ANN
