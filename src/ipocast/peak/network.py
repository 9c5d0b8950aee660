"""The multitask objective that the three peak networks share."""

from abc import abstractmethod
from typing import Annotated, ClassVar, Literal

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from ipocast.core.model import Array, Choice, Frame, Span, State
from ipocast.evaluation.metrics import LEVELS, smape
from ipocast.market.months import WEEK
from ipocast.peak import targets
from ipocast.peak.beliefs import EXCESS_LEVELS, believe, best_day, best_peak
from ipocast.peak.features import SEQUENCE, signed_log, summary
from ipocast.peak.heads import PeakModule
from ipocast.training.network import Arrays, Batch, Network, Shapes
from ipocast.training.scaling import fit_scaler, scaled

# The paper's three weights, then ours for the quantiles that it does not forecast.
PRIMARY = {"type": 0.35, "peak": 1.25, "peak_day": 0.75, "moves": 1.0}
# The paper says only that these are smaller.
AUXILIARY = {
    "trough": 0.2,
    "trough_day": 0.1,
    "binaries": 0.1,
    "last_close": 0.1,
    "summary": 0.1,
    "path": 0.1,
}
CHECKPOINT = {"peak": 0.45, "peak_day": 0.4, "type": 0.15}


class PeakNetwork(Network):
    experts: ClassVar[bool] = False

    # `paper` is the 5 x 12 input alone; `all` adds our summary of the week.
    inputs_from: Literal["paper", "all"] = "all"
    hidden: Annotated[int, Field(ge=4, multiple_of=4), Choice((16, 32))] = 16
    dropout: Annotated[float, Field(ge=0, lt=1), Span(0.05, 0.4)] = 0.2
    learning_rate: Annotated[PositiveFloat, Span(1e-3, 8e-3, log=True)] = 3e-3
    weight_decay: Annotated[NonNegativeFloat, Span(0.03, 3, log=True)] = 0.5
    batch_size: PositiveInt = 128
    epochs: PositiveInt = 40
    patience: PositiveInt | None = 5
    averaging: float = Field(0.6, ge=0, lt=1)
    label_smoothing: float = Field(0.03, ge=0, lt=1)
    day_sigma: PositiveFloat = 1.2
    auxiliary_delay: NonNegativeInt = 5
    auxiliary_ramp: PositiveInt = 10
    # The best epoch is found by the primary losses, or by the paper's composite of its scores.
    checkpoint_by: Literal["loss", "composite"] = "loss"

    @abstractmethod
    def encoder(self, members: int, inputs: int) -> nn.Module:
        """A module from [members, batch, 5, inputs] to [members, batch, hidden]."""

    def architecture(self, members: int, shapes: Shapes) -> nn.Module:
        encoder, [extra] = self.encoder(members, shapes["sequence"][-1]), shapes["extra"]
        return PeakModule(encoder, members, self.hidden, extra, self.experts, self.dropout)

    def learn(self, train: Frame, seed: int) -> tuple[State, Arrays]:
        days = _sequence(train)
        state = targets.fit_priors(train) | {
            "sequence_scaler": fit_scaler(days.reshape(-1, days.shape[-1])),
            "extra_scaler": fit_scaler(summary(train)),
        }
        return state, self.inputs(state, train) | self.targets(state, train)

    def inputs(self, state: State, examples: Frame) -> Arrays:
        extra = scaled(summary(examples), state["extra_scaler"])
        return targets.anchors(state, examples) | {
            "sequence": scaled(_sequence(examples), state["sequence_scaler"]),
            "extra": extra if self.inputs_from == "all" else extra[:, :0],
        }

    def targets(self, state: State, examples: Frame) -> Arrays:
        return targets.targets(examples, self.day_sigma, self.label_smoothing)

    def loss(self, outputs: Batch, batch: Batch, epoch: int) -> Tensor:
        total = _weighted(_primary(outputs, batch), PRIMARY)
        if ramp := self.auxiliary_share(epoch):
            total = total + ramp * _weighted(_auxiliary(outputs, batch), AUXILIARY)
        return total

    def auxiliary_share(self, epoch: int) -> float:
        return min(max((epoch + 1 - self.auxiliary_delay) / self.auxiliary_ramp, 0.0), 1.0)

    def checkpoint(self, outputs: Batch, batch: Batch) -> Tensor:
        if self.checkpoint_by == "loss":
            return _weighted(_primary(outputs, batch), PRIMARY)
        out, true = (
            {n: v.flatten(0, 1).cpu().numpy() for n, v in b.items()} for b in (outputs, batch)
        )
        new_high = out["peak_day"][:, WEEK:].sum(axis=1)
        peak = best_peak(true["high"][:, 0], new_high, out["excess"] * true["volatility"])
        actual = np.sign(true["peak"]) * np.expm1(abs(true["peak"]))
        errors = {
            "peak": smape(actual[:, 0], peak),
            "peak_day": smape(true["peak_day"][:, 0], best_day(out["peak_day"])),
            "type": out["type"].argmax(axis=1) != true["type_target"].argmax(axis=1),
        }
        score = sum(weight * errors[name] for name, weight in CHECKPOINT.items())
        return batch["high"].new_tensor(score).view(batch["high"].shape[:2])

    def beliefs(self, state: State, outputs: Arrays, examples: Frame) -> Frame:
        unit = examples[["volatility"]].to_numpy()
        later, moves = outputs["peak_day"][..., WEEK:].mean(axis=0), outputs["moves"].mean(axis=0)
        return believe(
            examples,
            new_high=later.sum(axis=1),
            excess=outputs["excess"].mean(axis=0) * unit,
            days=outputs["peak_day"].mean(axis=0),
            types=np.exp(outputs["type"]).mean(axis=0),
            upside=moves[:, 0] * unit,
            drawdown=moves[:, 1] * unit,
        )


def _sequence(examples: Frame) -> Array:
    return signed_log(examples[SEQUENCE].to_numpy(float)).reshape(len(examples), WEEK, -1)


def _primary(outputs: Batch, batch: Batch) -> Batch:
    """Magnitudes are compared in signed-log space, and in units of the listing's volatility."""
    unit = batch["volatility"]
    # A tail quantile of a wild listing may run away while training; e^10 is beyond any peak.
    peak = _signed_log_return(batch["high"] * (unit * outputs["excess"]).clamp(max=10).exp())
    new_high = batch["peak_day"][..., 0] > WEEK
    return {
        "type": -(batch["type_target"] * outputs["type"]).sum(-1),
        "peak": _pinball((batch["peak"] - peak) / unit, EXCESS_LEVELS) * new_high,
        "peak_day": _cross_entropy(outputs["peak_day"], batch["peak_day_target"]),
        "moves": _pinball(batch["moves"] - outputs["moves"], LEVELS).sum(-1),
    }


def _auxiliary(outputs: Batch, batch: Batch) -> Batch:
    unit, known = batch["volatility"], batch["path_known"]
    trough = _signed_log_return(batch["low"] * (-unit * outputs["trough"]).exp())
    last_close = _signed_log_return(batch["close"]) + unit * outputs["last_close"]
    return {
        "trough": _huber(trough / unit, batch["trough"] / unit).mean(-1),
        "trough_day": _cross_entropy(outputs["trough_day"], batch["trough_day_target"]),
        "binaries": functional.binary_cross_entropy_with_logits(
            outputs["binaries"], batch["binaries"], reduction="none"
        ).mean(-1),
        "last_close": _huber(last_close / unit, batch["last_close"] / unit).mean(-1),
        "summary": _huber(outputs["summary"], batch["summary"]).mean(-1),
        "path": (_huber(outputs["path"], batch["path"]) * known).sum(-1)
        / known.sum(-1).clamp(min=1),
    }


def _weighted(losses: Batch, weights: dict[str, float]) -> Tensor:
    stacked = torch.stack([losses[name] for name in weights], dim=-1)
    return stacked @ stacked.new_tensor(list(weights.values()))


def _signed_log_return(price: Tensor) -> Tensor:
    return (price - 1).sign() * (price - 1).abs().log1p()


def _pinball(miss: Tensor, levels: Array) -> Tensor:
    return (miss * (miss.new_tensor(levels) - (miss < 0).to(miss.dtype))).mean(-1)


def _cross_entropy(chances: Tensor, target: Tensor) -> Tensor:
    return -(target * chances.clamp(min=1e-7).log()).sum(-1)


def _huber(forecast: Tensor, target: Tensor) -> Tensor:
    return functional.smooth_l1_loss(forecast, target, reduction="none")
