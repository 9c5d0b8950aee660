"""The paper's TabNet."""

from typing import Annotated, Any

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from ipocast.core.model import Array, Span, State
from ipocast.training.network import weights_of, with_weights
from ipocast.underperformance.classifier import Classifier

BATCH = 1024


class TabNet(Classifier):
    n_d: PositiveInt = 8
    n_a: PositiveInt = 8
    n_steps: Annotated[PositiveInt, Span(1, 3)] = 3
    gamma: Annotated[float, Field(ge=1), Span(1, 2)] = 1.3
    momentum: float = Field(0.02, gt=0, lt=1)
    lambda_sparse: Annotated[NonNegativeFloat, Span(1e-4, 1e-2, log=True)] = 1e-3
    learning_rate: PositiveFloat = 0.02
    max_epochs: Annotated[PositiveInt, Span(10, 100, log=True)] = 100

    def learn(self, inputs: Array, labels: Array, seed: int) -> State:
        from pytorch_tabnet.tab_model import TabNetClassifier

        torch.set_num_threads(1)
        fit = TabNetClassifier(
            **self._shape(),
            lambda_sparse=self.lambda_sparse,
            optimizer_params={"lr": self.learning_rate},
            seed=seed,
            verbose=0,
            device_name="cpu",
        )
        # Equal batches: the library would drop a small sample whole, or choke on a last single row.
        size = -(-len(labels) // -(-len(labels) // BATCH))
        fit.fit(
            inputs.astype(np.float32),
            labels,
            max_epochs=self.max_epochs,
            batch_size=size,
            drop_last=False,
            pin_memory=False,
            compute_importance=False,
        )
        return weights_of(fit.network)

    def chance(self, state: State, inputs: Array) -> Array:
        from pytorch_tabnet import tab_network

        width = inputs.shape[1]
        with torch.random.fork_rng(devices=[]):
            network = tab_network.TabNet(
                width,
                2,
                **self._shape(),
                # Batch statistics are fixed by now, so there is no call to split the rows.
                virtual_batch_size=len(inputs),
                group_attention_matrix=torch.eye(width, dtype=torch.float64),
            )
        network = with_weights(network, state).double()
        with torch.inference_mode():
            scores, _ = network(torch.tensor(inputs))
        chances: Array = scores.softmax(1)[:, 1].numpy()
        return chances

    def _shape(self) -> dict[str, Any]:
        return self.model_dump(include={"n_d", "n_a", "n_steps", "gamma", "momentum"})


MODEL = TabNet
