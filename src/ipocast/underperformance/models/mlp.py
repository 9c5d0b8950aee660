"""The paper's multi-layer perceptron: ReLU layers, trained by Adam."""

from typing import Annotated

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from ipocast.core.model import Array, Span, State
from ipocast.evaluation.calibration import logistic
from ipocast.underperformance.classifier import Classifier


class MLP(Classifier):
    hidden_layer_sizes: tuple[PositiveInt, ...] = (128, 64, 32)
    alpha: Annotated[PositiveFloat, Span(1e-4, 10, log=True)] = 1e-4
    batch_size: Annotated[PositiveInt, Span(32, 256, log=True)] = 32
    max_iter: Annotated[PositiveInt, Span(3, 500, log=True)] = 500

    def learn(self, inputs: Array, labels: Array, seed: int) -> State:
        from sklearn.neural_network import MLPClassifier

        fit = MLPClassifier(**self.own_settings(), random_state=seed).fit(inputs, labels)
        layers = enumerate(zip(fit.coefs_, fit.intercepts_, strict=True))
        return {f"layer{depth}": np.vstack(layer) for depth, layer in layers}

    def chance(self, state: State, inputs: Array) -> Array:
        for depth in range(len(self.hidden_layer_sizes) + 1):
            layer = state[f"layer{depth}"]
            sums = inputs @ layer[:-1] + layer[-1]
            inputs = np.maximum(sums, 0)
        return logistic(sums[:, 0])


MODEL = MLP
