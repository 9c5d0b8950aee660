"""`torch.nn` layers for many independent networks at once.

Every tensor and parameter has a leading axis of members (folds, seeds or experts). One batched
product then does the work of many small ones, which is where a small network's time goes.
Each layer computes what its namesake does, and starts from the same distribution.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional


def _uniform(bound: float, *shape: int) -> nn.Parameter:
    return nn.Parameter(torch.empty(shape).uniform_(-bound, bound))


class Linear(nn.Module):
    """[members, ..., inputs] to [members, ..., outputs]."""

    def __init__(self, members: int, inputs: int, outputs: int, bound: float | None = None) -> None:
        super().__init__()
        self.weight = _uniform(bound or inputs**-0.5, members, inputs, outputs)
        self.bias = _uniform(bound or inputs**-0.5, members, 1, outputs)

    def forward(self, x: Tensor) -> Tensor:
        rows = x.reshape(x.shape[0], -1, x.shape[-1])
        return torch.baddbmm(self.bias, rows, self.weight).view(*x.shape[:-1], -1)


class LayerNorm(nn.Module):
    def __init__(self, members: int, size: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(members, 1, size))
        self.bias = nn.Parameter(torch.zeros(members, 1, size))

    def forward(self, x: Tensor) -> Tensor:
        rows = functional.layer_norm(x, x.shape[-1:]).view(x.shape[0], -1, x.shape[-1])
        return torch.addcmul(self.bias, rows, self.weight).view(x.shape)


class Dropout(nn.Module):
    """Drawing PyTorch's own mask took a sixth of a step. Here one draw decides four values."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, x: Tensor) -> Tensor:
        if not (self.training and self.rate):
            return x
        bits = x.new_empty(-(-x.numel() // 4), dtype=torch.int64).random_(-(2**63), None)
        draws = bits.view(torch.int16)[: x.numel()].view(x.shape).to(x.dtype)
        return x * draws.ge_((self.rate - 0.5) * 2**16).div_(1 - self.rate)


class GRU(nn.Module):
    """One layer: [members, batch, steps, inputs] to the last state [members, batch, hidden]."""

    def __init__(self, members: int, inputs: int, hidden: int) -> None:
        super().__init__()
        self.hidden = hidden
        self.entry = Linear(members, inputs, 3 * hidden, hidden**-0.5)
        self.loop = Linear(members, hidden, 3 * hidden, hidden**-0.5)

    def forward(self, x: Tensor) -> Tensor:
        state, parts = x.new_zeros(()), [2 * self.hidden, self.hidden]
        for step, entered in enumerate(self.entry(x).unbind(2)):
            gates, new = entered.split(parts, -1)
            # The first state is zero, so only the bias is left of its product.
            past_gates, past = (self.loop(state) if step else self.loop.bias).split(parts, -1)
            reset, keep = torch.sigmoid(gates + past_gates).chunk(2, -1)
            state = torch.lerp(torch.tanh(torch.addcmul(new, reset, past)), state, keep)
        return state


class LSTM(nn.Module):
    """One layer: [members, batch, steps, inputs] to the last state [members, batch, hidden]."""

    def __init__(self, members: int, inputs: int, hidden: int) -> None:
        super().__init__()
        self.entry = Linear(members, inputs, 4 * hidden, hidden**-0.5)
        self.loop = Linear(members, hidden, 4 * hidden, hidden**-0.5)

    def forward(self, x: Tensor) -> Tensor:
        state = cell = x.new_zeros(())
        for step, entered in enumerate(self.entry(x).unbind(2)):
            gates = entered + (self.loop(state) if step else self.loop.bias)
            admit, keep, new, show = gates.chunk(4, -1)
            cell = torch.addcmul(keep.sigmoid() * cell, admit.sigmoid(), new.tanh())
            state = show.sigmoid() * cell.tanh()
        return state


class EncoderLayer(nn.Module):
    """A post-norm Transformer layer over [members, batch, steps, size]."""

    def __init__(self, members: int, size: int, heads: int, inner: int, dropout: float) -> None:
        super().__init__()
        self.heads = heads
        self.attend = Linear(members, size, 3 * size, (6 / (4 * size)) ** 0.5)
        self.merge = Linear(members, size, size)
        nn.init.zeros_(self.attend.bias)
        nn.init.zeros_(self.merge.bias)
        self.drop = Dropout(dropout)
        self.feed = nn.Sequential(
            Linear(members, size, inner), nn.GELU(), self.drop, Linear(members, inner, size)
        )
        self.first_norm, self.second_norm = LayerNorm(members, size), LayerNorm(members, size)

    def forward(self, x: Tensor) -> Tensor:
        split = self.attend(x).unflatten(-1, (3, self.heads, -1))
        query, key, value = split.permute(3, 0, 1, 4, 2, 5).contiguous().unbind(0)
        # A softmax along a short last axis is many times slower than one along the first.
        weights = (query @ key.mT * query.shape[-1] ** -0.5).movedim(-1, 0).softmax(0)
        attended = (self.drop(weights).movedim(0, -1) @ value).transpose(2, 3).flatten(-2)
        x = self.first_norm(x + self.drop(self.merge(attended)))
        encoded: Tensor = self.second_norm(x + self.drop(self.feed(x)))
        return encoded
