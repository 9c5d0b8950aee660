"""The base of every neural model. Forecasting with one needs PyTorch, and no Lightning."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar, TypeAlias

import pandas as pd
import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn

from ipocast.core.model import Array, Frame, Model, State, Validation, blind, nested, unnested

Arrays: TypeAlias = dict[str, Array]
# Tensors of shape [members, batch, ...].
Batch: TypeAlias = dict[str, Tensor]
Shapes: TypeAlias = Mapping[str, Sequence[int]]

WEIGHT = "weight."
# The module that a state last forecast with. A name with a leading underscore is never saved.
READY = "_module"


class Network(Model):
    """Trains `seeds` networks for each fold as one stacked module, and averages their beliefs."""

    stacked: ClassVar[bool] = True

    seeds: PositiveInt = 1
    # The most that validation tries. It settles on the median of the folds' best epochs.
    epochs: PositiveInt = 100
    patience: PositiveInt | None = 10
    batch_size: PositiveInt = 64
    learning_rate: PositiveFloat = 1e-3
    weight_decay: NonNegativeFloat = 1e-4
    clip: PositiveFloat | None = 1.0
    # The share of the running mean of the weights that outlives an epoch; 0 keeps the last.
    averaging: float = Field(0.0, ge=0, lt=1)

    @abstractmethod
    def learn(self, train: Frame, seed: int) -> tuple[State, Arrays]:
        """Fit the preprocessing. Return it, and the training inputs with their targets."""

    @abstractmethod
    def inputs(self, state: State, examples: Frame) -> Arrays: ...

    @abstractmethod
    def targets(self, state: State, examples: Frame) -> Arrays: ...

    @abstractmethod
    def architecture(self, members: int, shapes: Shapes) -> nn.Module:
        """A module from a batch to a batch of outputs, given one example's shape by name."""

    @abstractmethod
    def loss(self, outputs: Batch, batch: Batch, epoch: int) -> Tensor:
        """Each example's loss, [members, batch]. Epochs count from 0."""

    @abstractmethod
    def beliefs(self, state: State, outputs: Arrays, examples: Frame) -> Frame:
        """The task's beliefs, from outputs of shape [seeds, examples, ...]."""

    def checkpoint(self, outputs: Batch, batch: Batch) -> Tensor:
        """Each validation example's score, by which the best epoch is found. Lower is better."""
        return self.loss(outputs, batch, 0)

    def fit(self, train: Frame, seed: int) -> State:
        from ipocast.training.trainer import train_stack

        state, data = self.learn(train, seed)
        trained = train_stack(self, [data], [], seed)
        shapes = {name: list(values.shape[1:]) for name, values in data.items()}
        return {**state, **weights_of(trained.kept), "shapes": shapes, "curves": trained.curves}

    def cross_validate(self, parts: Sequence[tuple[Frame, Frame]], seed: int) -> Validation:
        from ipocast.training.trainer import train_stack

        states, data = zip(*(self.learn(train, seed) for train, _ in parts), strict=True)
        valid = [frame for _, frame in parts]
        held = [
            self.inputs(state, blind(frame)) | self.targets(state, frame)
            for state, frame in zip(states, valid, strict=True)
        ]
        trained = train_stack(self, data, held, seed)
        # Every fold is read at the one epoch that the refit will use. Reading each at its own
        # best would flatter the networks against models that get no such peek.
        outputs = {
            name: values.unflatten(0, (len(parts), self.seeds)).numpy()
            for name, values in trained.outputs[trained.best].items()
        }
        trained.outputs.clear()
        beliefs = pd.concat(
            self.beliefs(
                state, {name: v[fold, :, : len(frame)] for name, v in outputs.items()}, blind(frame)
            )
            for fold, (state, frame) in enumerate(zip(states, valid, strict=True))
        )
        return Validation(beliefs, {"epochs": trained.best + 1}, trained.curves)

    def restore(self, state: State) -> nn.Module:
        """The fitted module, on the CPU and ready to forecast."""
        with torch.random.fork_rng(devices=[]):
            module = self.architecture(self.seeds, state["shapes"])
        return with_weights(module, state)

    def predict(self, state: State, examples: Frame) -> Frame:
        # In double precision, a forecast does not depend on which rows it is asked with.
        batch = {
            name: torch.tensor(values, dtype=torch.float64).expand(self.seeds, *values.shape)
            for name, values in self.inputs(state, examples).items()
        }
        if READY not in state:
            state[READY] = self.restore(state).double()
        with torch.inference_mode():
            outputs = state[READY](batch)
        return self.beliefs(state, {name: v.numpy() for name, v in outputs.items()}, examples)


def weights_of(module: nn.Module) -> State:
    """As plain arrays, so that what a GPU trained loads anywhere."""
    return nested(WEIGHT, {name: w.cpu().numpy().copy() for name, w in module.state_dict().items()})


def with_weights(module: nn.Module, state: State) -> nn.Module:
    module.load_state_dict({name: torch.tensor(w) for name, w in unnested(WEIGHT, state).items()})
    return module.eval()
