import numpy as np
import pandas as pd
import torch
from torch import nn

from ipocast.training.batches import Epoch, Stack
from ipocast.training.layers import Linear
from ipocast.training.network import Network
from ipocast.training.trainer import train_stack


class Module(nn.Module):
    def __init__(self, members):
        super().__init__()
        self.line = Linear(members, 2, 1)
        nn.init.zeros_(self.line.weight)
        nn.init.zeros_(self.line.bias)

    def forward(self, batch):
        return {"y": self.line(batch["x"])[..., 0]}


class Line(Network):
    def learn(self, train, seed):
        return {}, self.inputs({}, train) | self.targets({}, train)

    def inputs(self, state, examples):
        return {"x": examples[["x_a", "x_b"]].to_numpy()}

    def targets(self, state, examples):
        return {"y": examples["actual_y"].to_numpy()}

    def architecture(self, members, shapes):
        return Module(members)

    def loss(self, outputs, batch, epoch):
        return (outputs["y"] - batch["y"]) ** 2

    def beliefs(self, state, outputs, examples):
        return pd.DataFrame({"y": outputs["y"].mean(axis=0)}, examples.index)


def rows(size, slope, seed=0):
    x = np.random.default_rng(seed).normal(size=(size, 2))
    return pd.DataFrame({"x_a": x[:, 0], "x_b": x[:, 1], "actual_y": slope * x[:, 0]})


def test_a_stack_learns_what_separate_plain_loops_learn():
    model = Line(epochs=15, batch_size=64, learning_rate=0.05, weight_decay=0.1, clip=1.0)
    folds = [model.learn(rows(30, 0.2), 0)[1], model.learn(rows(50, -40, seed=1), 0)[1]]
    stacked = train_stack(model, folds, [], 0).module.line.weight
    for member, fold in enumerate(folds):
        x, y = (torch.tensor(fold[name], dtype=torch.float32) for name in "xy")
        plain = nn.Linear(2, 1)
        for parameter in plain.parameters():
            nn.init.zeros_(parameter)
        optimizer = torch.optim.AdamW(plain.parameters(), 0.05, weight_decay=0.1)
        for _ in range(15):
            optimizer.zero_grad()
            ((plain(x)[:, 0] - y) ** 2).mean().backward()
            nn.utils.clip_grad_norm_(plain.parameters(), 1.0)
            optimizer.step()
        torch.testing.assert_close(stacked[member].T, plain.weight, atol=1e-4, rtol=1e-4)


def test_an_epoch_shows_each_member_each_of_its_rows_once():
    seen = torch.cat(list(Epoch([10, 37], batch_size=16, seed=0)), dim=1).numpy()
    for member, size in enumerate([10, 37]):
        assert sorted(row for row in seen[member] if row < size) == list(range(size))


def test_a_stack_gives_each_seed_its_folds_rows_and_pads_a_narrower_fold():
    narrow = {"x": np.array([[1.0], [2.0]]), "y": np.array([True, False])}
    wide = {"x": np.array([[3.0, 4.0], [5.0, 6.0], [7.0, 8.0]]), "y": np.array([0, 0, 1])}
    batch, shares = Stack([narrow, wide], seeds=2).take(torch.tensor([[1, 2], [0, 1]] * 2))
    assert batch["x"].tolist() == [
        [[2, 0], [1, 0]],
        [[1, 0], [2, 0]],
        [[5, 6], [7, 8]],
        [[3, 4], [5, 6]],
    ]
    assert batch["y"].tolist() == [[0, 1], [1, 0], [0, 1], [0, 0]]
    assert shares.tolist() == [[1, 0], [0.5, 0.5], [0.5, 0.5], [0.5, 0.5]]


def test_validation_settles_on_the_median_best_epoch_and_reads_every_fold_there():
    model, train = Line(epochs=14, patience=None, learning_rate=0.1), rows(40, 5)
    # The slope passes each fold's own on its way to 5, at a different epoch.
    valid = [rows(20, slope, seed=2) for slope in (0.3, 1.2, 2.5)]
    refits = [model.model_copy(update={"epochs": epochs}) for epochs in range(1, 15)]
    made = [refit.predict(refit.fit(train, 0), valid[0])["y"] for refit in refits]
    best = [np.argmin([((y - fold["actual_y"]) ** 2).mean() for y in made]) for fold in valid]
    assert best[0] < best[1] < best[2]
    result = model.cross_validate([(train, fold) for fold in valid], 0)
    assert result.settled == {"epochs": best[1] + 1}
    np.testing.assert_allclose(result.beliefs["y"], np.tile(made[best[1]], 3), atol=1e-4)
