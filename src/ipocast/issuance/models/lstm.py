"""The paper's LSTM. It learns the log of the next four weeks' sum, and says a quarter of it."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn

from ipocast.core.model import Array, Frame, State, Validation, columns
from ipocast.issuance.counts import MEAN, believe, deviance, fit_dispersions
from ipocast.issuance.mood import PREFIX, charted
from ipocast.issuance.panel import panel
from ipocast.issuance.params import Lookback
from ipocast.issuance.recurrent import Recurrent
from ipocast.issuance.rules import moving_average
from ipocast.issuance.weeks import HORIZONS
from ipocast.training.network import Arrays, Batch, Network, Shapes
from ipocast.training.scaling import fit_scaler, scaled

SPAN = HORIZONS[-1]
LEAST_WEEKS = 10


class LSTM(Network):
    lookback: Lookback = 8
    # Cross-validation tries each of these, and settles `lookback`.
    lookbacks: tuple[Lookback, ...] = ()
    # False only in the ablation, which keeps to the same weeks.
    mood: bool = True
    hidden: PositiveInt = 16
    dropout: float = Field(0.3, ge=0, lt=1)
    batch_size: PositiveInt = 32
    epochs: PositiveInt = 150
    patience: PositiveInt | None = 25
    weight_decay: NonNegativeFloat = 0.0
    clip: PositiveFloat | None = None

    def covers(self, examples: Frame) -> Array:
        return charted(examples) | (not (self.context and columns(examples, PREFIX)))

    def cross_validate(self, parts: Sequence[tuple[Frame, Frame]], seed: int) -> Validation:
        actual = pd.concat(valid.loc[valid["horizon"] == 1, "actual_count"] for _, valid in parts)

        def attempt(lookback: int) -> Validation:
            model = self.model_copy(update={"lookback": lookback})
            tried = Network.cross_validate(model, parts, seed)
            return replace(tried, settled=tried.settled | {"lookback": lookback})

        def loss(tried: Validation) -> float:
            means = tried.beliefs.loc[actual.index, MEAN].to_numpy()
            return float(deviance(actual.to_numpy(), means).mean())

        return min(map(attempt, self.lookbacks or [self.lookback]), key=loss)

    def learn(self, train: Frame, seed: int) -> tuple[State, Arrays]:
        # A four-week sum is known when its last week is, so these rows are purged accordingly.
        rows = train[train["horizon"] == SPAN]
        if musical := bool(charted(rows).sum() >= LEAST_WEEKS):
            rows = rows[charted(rows)]
        state: State = {"mood": musical and self.mood}
        state["scaler"] = fit_scaler(panel(rows, 1, state["mood"])[:, 0])
        state["centre"] = float(np.log1p(rows["actual_aux_total"]).mean())
        # It has no likelihood. Until calibration knows its errors, a moving average's stand in.
        state["dispersions"] = fit_dispersions(moving_average(train, SPAN), train)
        return state, self.inputs(state, rows) | self.targets(state, rows)

    def inputs(self, state: State, examples: Frame) -> Arrays:
        weeks = scaled(panel(examples, self.lookback, state["mood"]), state["scaler"])
        return {"weeks": weeks, "extra": np.zeros((len(examples), 0))}

    def targets(self, state: State, examples: Frame) -> Arrays:
        return {
            "total": np.log1p(examples["actual_aux_total"].to_numpy()) - state["centre"],
            "whole": (examples["horizon"].to_numpy() == SPAN).astype(float),
        }

    def architecture(self, members: int, shapes: Shapes) -> nn.Module:
        return Recurrent(members, shapes, self.hidden, 1, self.dropout)

    def loss(self, outputs: Batch, batch: Batch, epoch: int) -> Tensor:
        return batch["whole"] * (outputs["out"][..., 0] - batch["total"]).square()

    def beliefs(self, state: State, outputs: Arrays, examples: Frame) -> Frame:
        return believe(weekly(state, torch.tensor(outputs["out"])).numpy(), state, examples)

    def sequences(self, state: State, examples: Frame) -> Tensor:
        """The scaled inputs, [n, lookback, features]."""
        return torch.tensor(self.inputs(state, examples)["weeks"], dtype=torch.float32)

    def function(self, state: State) -> Callable[[Tensor], Tensor]:
        """The forecast as a differentiable function of `sequences`."""
        module = self.restore(state).requires_grad_(False)

        def predict(sequences: Tensor) -> Tensor:
            weeks = sequences.expand(self.seeds, *sequences.shape)
            return weekly(state, module({"weeks": weeks, "extra": weeks[:, :, 0, :0]})["out"])

        return predict


def weekly(state: State, out: Tensor) -> Tensor:
    """The weekly forecast [n], from each seed's output [seeds, n, 1]."""
    return (torch.expm1(out[..., 0].mean(0) + state["centre"]) / SPAN).clamp(min=0)


MODEL = LSTM
