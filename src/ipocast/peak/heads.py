"""All of a peak network but its encoder: the projection, the routing and the heads."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional

from ipocast.evaluation.metrics import LEVELS
from ipocast.market.months import MAX_DAYS, WEEK
from ipocast.peak.beliefs import EXCESS_LEVELS
from ipocast.peak.labels import LATER_DAYS, PATH, TYPES
from ipocast.training.layers import Dropout, LayerNorm, Linear
from ipocast.training.network import Batch

# The heads that the mixture of experts has one of for each path type.
ROUTED = {
    "peak": len(EXCESS_LEVELS),
    "trough": 1,
    "peak_day": 1 + len(LATER_DAYS),
    "trough_day": MAX_DAYS,
}
SHARED = {
    "type": len(TYPES),
    "moves": 2 * len(LEVELS),
    "binaries": 3,
    "last_close": 1,
    "summary": 4,
}
RULED_OUT = -1e4


class Heads(nn.Module):
    """Small two-layer heads, `copies` of each, computed as two batched products."""

    def __init__(
        self, members: int, size: int, outputs: Mapping[str, int], copies: int, dropout: float
    ) -> None:
        super().__init__()
        self.outputs, self.copies, count = outputs, copies, len(outputs) * copies
        self.first = nn.Sequential(
            Linear(members, size, count * (size // 2)), nn.GELU(), Dropout(dropout)
        )
        self.second = Linear(members * count, size // 2, max(outputs.values()))

    def forward(self, x: Tensor) -> Batch:
        """Each head's output, as [members, copies, batch, outputs]."""
        inner = self.first(x).unflatten(-1, (len(self.outputs) * self.copies, -1)).transpose(1, 2)
        raw = self.second(inner.flatten(0, 1)).unflatten(0, (len(x), -1, self.copies)).unbind(1)
        return {n: r[..., :width] for r, (n, width) in zip(raw, self.outputs.items(), strict=True)}


class PeakModule(nn.Module):
    """Heads correct what week one alone implies (the `prior_*` inputs), in units of volatility."""

    def __init__(
        self, encoder: nn.Module, members: int, size: int, extra: int, experts: bool, dropout: float
    ) -> None:
        super().__init__()
        self.encoder, self.experts = encoder, experts
        self.project = nn.Sequential(
            Linear(members, size + extra, size),
            LayerNorm(members, size),
            nn.GELU(),
            Dropout(dropout),
        )
        self.routed = Heads(members, size, ROUTED, len(TYPES) if experts else 1, dropout)
        self.shared = Heads(members, size, SHARED, 1, dropout)
        self.decoder = Heads(members, size, {"path": len(PATH)}, 1, dropout)

    def forward(self, batch: Batch) -> Batch:
        code = self.project(torch.cat([self.encoder(batch["sequence"]), batch["extra"]], dim=-1))
        shared = {name: out[:, 0] for name, out in (self.shared(code) | self.decoder(code)).items()}
        types = (shared["type"] + RULED_OUT * (1 - batch["types_open"])).log_softmax(-1)
        routed = self.routed(code)
        gates = types.exp().transpose(1, 2)[..., None] if self.experts else 1.0

        def mixed(each: Tensor) -> Tensor:
            return (gates * each).sum(1)

        def over_days(logits: Tensor, admissible: Tensor) -> Tensor:
            return (logits + RULED_OUT * (1 - admissible[:, None])).softmax(-1)

        odds, later = routed["peak_day"].split([1, len(LATER_DAYS)], -1)
        new_high = torch.sigmoid(odds + batch["prior_new_high"][:, None])
        later = mixed(new_high * over_days(later, batch["peak_days_open"][..., WEEK:]))
        seen = (1 - later.sum(-1, keepdim=True)) * batch["peak_days_open"][..., :WEEK]
        # Steps between quantiles are positive, so quantiles never cross.
        steps = batch["prior_excess"] * _stretch(mixed(routed["peak"]))
        moves = shared["moves"].unflatten(-1, (2, -1))
        first = batch["prior_moves"][..., :1] + moves[..., :1]
        rest = batch["prior_moves"][..., 1:] * _stretch(moves[..., 1:])
        return shared | {
            "type": types,
            "peak_day": torch.cat([seen, later], -1),
            "excess": steps.cumsum(-1),
            "moves": torch.cat([first, rest], -1).cumsum(-1),
            "trough": functional.softplus(mixed(routed["trough"])),
            "trough_day": mixed(over_days(routed["trough_day"], batch["trough_days_open"])),
        }


def _stretch(raw: Tensor) -> Tensor:
    """A positive factor that is 1 at 0."""
    return functional.softplus(raw) / 0.6931471805599453
