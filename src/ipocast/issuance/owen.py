"""SHAP values of a smooth network with hundreds of inputs, from its gradients."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from ipocast.core.model import Array

# Chances at which the integral is sampled, as the midpoints of equal steps.
STEPS = 12


def shap_values(
    predict: Callable[[Tensor], Tensor], example: Tensor, background: Tensor, draws: int, seed: int
) -> Array:
    """Interventional SHAP values, shaped like `example`, from `draws` rounds of coalitions.

    A Shapley value is an input's mean effect on coalitions that hold each other input with chance
    q, over q from 0 to 1 (Owen, 1972). The trapezoid rule turns that effect into two slopes, with
    the input in and out, and one backward pass gives every input's slope at once.
    """
    random, gaps = torch.Generator().manual_seed(seed), example - background
    chances = ((torch.arange(STEPS) + 0.5) / STEPS).view(-1, *[1] * background.dim())

    def slopes(shares: Tensor) -> Tensor:
        points = (background + shares * gaps).requires_grad_()
        return torch.autograd.grad(predict(points.flatten(0, 1)).sum(), points)[0]

    # The slope at the mean coalition is a control variate: only departures from it are sampled.
    centre = slopes(chances)
    total = centre.clone()
    for _ in range(draws):
        half = torch.rand(STEPS // 2, *gaps.shape, generator=random) < chances[: STEPS // 2]
        # Each coalition comes with its complement, which cancels pairwise interactions' noise.
        inside = torch.cat([half, ~half.flip(0)])
        weights = 0.5 / torch.where(inside, chances, 1 - chances)
        total += weights * (slopes(inside.to(gaps.dtype)) - centre) / draws
    values = (total * gaps).mean((0, 1))
    with torch.no_grad():
        missing = predict(example[None])[0] - predict(background).mean() - values.sum()
    # The little that is left over is shared by size, so that the values add up to the forecast.
    return np.asarray(values + missing * values.abs() / values.abs().sum().clamp(min=1e-30), float)
