"""The rows of many folds and seeds, served as one batch with a leading axis of members."""

from collections.abc import Iterator, Sequence
from math import prod

import numpy as np
import torch
from torch import Tensor

from ipocast.training.network import Arrays, Batch


class Stack:
    """Every fold's arrays as one table, so that a batch is one look-up and seeds share the rows.

    Where folds differ in an array's width, the narrower are padded with zeros.
    """

    def __init__(self, folds: Sequence[Arrays], seeds: int) -> None:
        self.shapes = {
            name: tuple(map(max, zip(*(fold[name].shape[1:] for fold in folds), strict=True)))
            for name in folds[0]
        }
        sizes = [len(next(iter(fold.values()))) for fold in folds]
        starts = np.cumsum([0, *sizes[:-1]])
        self.sizes: list[int] = np.repeat(sizes, seeds).tolist()
        self.spans = torch.tensor(np.repeat([starts, sizes], seeds, axis=1))[..., None]
        self.table = torch.zeros(sum(sizes), sum(map(prod, self.shapes.values())))
        for name, columns in self._named(self.table).items():
            for start, fold in zip(starts, folds, strict=True):
                values = torch.tensor(fold[name].copy())
                columns[start:][tuple(map(slice, values.shape))] = values

    def take(self, rows: Tensor) -> tuple[Batch, Tensor]:
        """The rows [members, batch] of each member, and their weights in that member's mean.

        A row past a member's end stands in its first row, at no weight.
        """
        starts, sizes = self.spans
        real = rows < sizes
        taken = self.table.index_select(0, (starts + rows * real).flatten())
        batch = self._named(taken.unflatten(0, rows.shape))
        return batch, real / real.sum(1, keepdim=True).clamp(min=1)

    def to(self, device: torch.device) -> None:
        self.table, self.spans = self.table.to(device), self.spans.to(device)

    def _named(self, table: Tensor) -> Batch:
        parts = table.split([prod(shape) for shape in self.shapes.values()], -1)
        return {
            name: part.view(*table.shape[:-1], *shape)
            for (name, shape), part in zip(self.shapes.items(), parts, strict=True)
        }


class Epoch:
    """Shuffled batches of row numbers. Every member passes once through its own rows.

    All members take the same number of steps, so a smaller fold's batches are smaller.
    """

    def __init__(self, sizes: Sequence[int], batch_size: int, seed: int) -> None:
        self.sizes, self.random = sizes, np.random.default_rng(seed)
        self.steps = -(-max(sizes) // batch_size)

    def __len__(self) -> int:
        return self.steps

    def __iter__(self) -> Iterator[Tensor]:
        rows = np.tile(
            np.arange(self.steps * -(-max(self.sizes) // self.steps)), (len(self.sizes), 1)
        )
        for member, size in enumerate(self.sizes):
            self.random.shuffle(rows[member, :size])
        return iter(torch.from_numpy(rows).view(len(rows), -1, self.steps).unbind(-1))
