"""The Lightning module that trains a stack of folds and seeds together."""

from collections.abc import Sequence
from copy import deepcopy
from statistics import median_low

import lightning
import numpy as np
import torch
from lightning.fabric.plugins.environments.lightning import LightningEnvironment
from torch import Tensor

from ipocast.core.errors import InputError
from ipocast.training.batches import Epoch, Stack
from ipocast.training.network import Arrays, Batch, Network


class Training(lightning.LightningModule):
    """Members share no parameter, loss or gradient norm, so each learns as it would alone."""

    def __init__(self, model: Network, train: Stack, valid: Stack | None) -> None:
        super().__init__()
        self.model, self.train_data, self.valid_data = model, train, valid
        self.module = model.architecture(len(train.sizes), train.shapes)
        self.kept = deepcopy(self.module).requires_grad_(False) if model.averaging else self.module
        self.losses: list[Tensor] = []
        self.curves: dict[str, list[float]] = {"train_loss": []}
        # Each epoch's checkpoint score for each fold, and the median of the folds' best epochs.
        self.fold_scores: list[list[float]] = []
        self.best = 0
        # The outputs on the validation rows, for each epoch that is some fold's best.
        self.outputs: dict[int, Batch] = {}

    def configure_optimizers(self) -> torch.optim.Optimizer:
        self.weights: list[Tensor] = list(self.module.parameters())
        self.averages: list[Tensor] = list(self.kept.parameters())
        return torch.optim.AdamW(
            self.weights, self.model.learning_rate, weight_decay=self.model.weight_decay, fused=True
        )

    def on_fit_start(self) -> None:
        for data in filter(None, (self.train_data, self.valid_data)):
            data.to(self.device)

    def training_step(self, rows: Tensor) -> Tensor:
        batch, shares = self.train_data.take(rows)
        loss = (self.model.loss(self.module(batch), batch, self.current_epoch) * shares).sum()
        self.losses.append(loss.detach() / len(rows))
        return loss

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        if self.model.clip:
            members = len(self.train_data.sizes)
            grads = [w.grad.view(members, -1) for w in self.weights if w.grad is not None]
            norms = torch.stack([grad.norm(dim=1) for grad in grads]).norm(dim=0)
            factor = (self.model.clip / (norms + 1e-6)).clamp(max=1)[:, None]
            for grad in grads:
                grad.mul_(factor)

    @torch.no_grad()
    def on_train_batch_end(self, *_: object) -> None:
        if self.model.averaging:
            share = 1 - self.model.averaging ** (1 / self.trainer.num_training_batches)
            # At first a plain mean, so that the random start is not remembered.
            torch._foreach_lerp_(self.averages, self.weights, max(share, 1 / self.global_step))

    @torch.no_grad()
    def on_train_epoch_end(self) -> None:
        self.curves["train_loss"].append(float(torch.stack(self.losses).mean()))
        self.losses.clear()
        if not np.isfinite(self.curves["train_loss"][-1]):
            raise InputError(f"{type(self.model).__name__} diverged: lower its learning_rate")
        if self.valid_data:
            self._validate(self.valid_data)

    def _validate(self, data: Stack) -> None:
        rows = torch.arange(max(data.sizes), device=self.device).expand(len(data.sizes), -1)
        batch, shares = data.take(rows)
        outputs = self.kept.eval()(batch)
        self.module.train()
        scores = (self.model.checkpoint(outputs, batch) * shares).sum(1)
        self.fold_scores.append(scores.view(-1, self.model.seeds).mean(1).tolist())
        self.outputs[self.current_epoch] = {name: values.cpu() for name, values in outputs.items()}
        bests: list[int] = np.argmin(self.fold_scores, axis=0).tolist()
        self.best, self.outputs = median_low(bests), {e: self.outputs[e] for e in bests}
        self.curves.setdefault("valid_score", []).append(float(scores.mean()))
        if self.model.patience and self.current_epoch - self.best >= self.model.patience:
            self.trainer.should_stop = True


def train_stack(
    model: Network, train: Sequence[Arrays], valid: Sequence[Arrays], seed: int
) -> Training:
    """Train `model.seeds` networks for each fold, on a GPU where there is one."""
    torch.manual_seed(seed)
    torch.set_num_threads(1)
    data = Stack(train, model.seeds)
    training = Training(model, data, Stack(valid, model.seeds) if valid else None)
    lightning.Trainer(
        accelerator="cuda" if torch.cuda.is_available() else "cpu",
        devices=1,
        max_epochs=model.epochs,
        barebones=True,
        # Named outright, so that Lightning does not probe for a cluster to join.
        plugins=[LightningEnvironment()],
    ).fit(training, Epoch(data.sizes, model.batch_size, seed))
    # Lightning's objects refer to each other, and would keep these until the next full collection.
    for stack in filter(None, (data, training.valid_data)):
        stack.table = torch.empty(0)
    return training
