"""SHAP values of a smooth network with hundreds of inputs, from its gradients."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from ipocast.core.model import Array

# Coalitions evaluated in one call, which bounds memory.
CHUNK = 1024


def shap_values(
    predict: Callable[[Tensor], Tensor], example: Tensor, background: Tensor, draws: int, seed: int
) -> Array:
    """Interventional SHAP values, shaped like `example`, from `2 * draws` coalitions a row.

    A Shapley value is an input's mean effect on coalitions that hold each other input with chance
    q, over q from 0 to 1 (Owen, 1972). One backward pass gives every input's effect on a
    coalition, to first order. An input is itself inside half of the coalitions, so the second
    order cancels as in the trapezoid rule, and a small error of the third remains.
    """
    random, size = torch.Generator().manual_seed(seed), len(background)
    starts = background.repeat_interleave(draws, dim=0)
    strata = (torch.arange(draws).repeat(size) + torch.rand(len(starts), generator=random)) / draws
    inside = torch.rand(starts.shape, generator=random) < strata.view(-1, *[1] * example.dim())
    # Each coalition comes with its complement, which cancels the noise of pairwise interactions.
    inside, starts = torch.cat([inside, ~inside]), torch.cat([starts, starts])
    values = torch.zeros_like(example)
    for held, start in zip(inside.split(CHUNK), starts.split(CHUNK), strict=True):
        mixed = torch.where(held, example, start).requires_grad_()
        [slopes] = torch.autograd.grad(predict(mixed).sum(), mixed)
        values += (slopes * (example - start)).sum(0) / len(starts)
    with torch.no_grad():
        missing = predict(example[None])[0] - predict(background).mean() - values.sum()
    # What sampling left over is shared by size, so that the values add up to the forecast.
    shares = values.abs() / values.abs().sum().clamp(min=1e-30)
    return np.asarray(values + missing * shares, float)
