"""The peak paper's cross-validation and refit on us-104, against plain Lightning.

The rival is one `Trainer.fit` a fold, with `torch.nn` layers and a `DataLoader`, and with
logging, checkpoint files and progress bars off. Both sides have the same inputs, layer sizes,
objective, checkpoint score and epochs, and two cores. We use them as two workers, as the
pipeline does. The rival gets the quicker of one and two PyTorch threads.
"""

import lightning
import numpy as np
import pandas as pd
import torch
from threadpoolctl import threadpool_limits
from torch import nn
from torch.utils.data import DataLoader, StackDataset

from benchmarks.common import development_rows, preset_task, row, timed
from ipocast.evaluation.splits import cross_validation
from ipocast.peak.heads import ROUTED, SHARED, PeakModule
from ipocast.peak.labels import PATH
from ipocast.training.judging import Judge
from ipocast.training.lab import Lab, together
from ipocast.training.pool import open_pool

NETWORKS, CORES = ("transformer", "moe", "lstm"), 2


class Encoder(nn.Module):
    def __init__(self, kind, size, dropout):
        super().__init__()
        self.recurrent = kind != "transformer"
        if self.recurrent:
            self.core = (nn.GRU if kind == "moe" else nn.LSTM)(12, size, batch_first=True)
        else:
            layer = nn.TransformerEncoderLayer(size, 4, 2 * size, dropout, "gelu", batch_first=True)
            self.core, self.embed = nn.TransformerEncoder(layer, 2), nn.Linear(12, size)
            self.positions = nn.Parameter(0.02 * torch.randn(5, size))

    def forward(self, days):
        if self.recurrent:
            return self.core(days[0])[0][None, :, -1]
        return self.core(self.embed(days[0]) + self.positions).mean(1)[None]


class Heads(nn.ModuleDict):
    def __init__(self, size, outputs, copies, dropout):
        def head(width):
            inner = size // 2
            return nn.Sequential(
                nn.Linear(size, inner), nn.GELU(), nn.Dropout(dropout), nn.Linear(inner, width)
            )

        heads = {
            f"{n}_head": nn.ModuleList(head(w) for _ in range(copies)) for n, w in outputs.items()
        }
        super().__init__(heads)

    def forward(self, code):
        return {
            name.removesuffix("_head"): torch.stack([head(code) for head in copies], dim=1)
            for name, copies in self.items()
        }


class Plain(lightning.LightningModule):
    def __init__(self, kind, model):
        super().__init__()
        size, dropout = model.hidden, model.dropout
        self.model, self.scores, self.outputs = model, [], []
        # Our module's wiring, with every layer replaced by `torch.nn`'s.
        self.net = net = PeakModule(
            Encoder(kind, size, dropout), 1, size, 0, model.experts, dropout
        )
        net.project = nn.Sequential(
            nn.Linear(size, size), nn.LayerNorm(size), nn.GELU(), nn.Dropout(dropout)
        )
        net.routed = Heads(size, ROUTED, 4 if model.experts else 1, dropout)
        net.shared = Heads(size, SHARED, 1, dropout)
        net.decoder = Heads(size, {"path": len(PATH)}, 1, dropout)

    def configure_optimizers(self):
        return torch.optim.AdamW(
            self.parameters(), self.model.learning_rate, weight_decay=self.model.weight_decay
        )

    def on_after_batch_transfer(self, batch, _):
        return {name: values[None] for name, values in batch.items()}

    def training_step(self, batch):
        return self.model.loss(self.net(batch), batch, self.current_epoch).mean()

    def validation_step(self, batch):
        self.outputs.append(outputs := self.net(batch))
        self.scores.append(self.model.checkpoint(outputs, batch).mean().item())


def loader(arrays, size, shuffle):
    tensors = {name: torch.tensor(values, dtype=torch.float32) for name, values in arrays.items()}
    return DataLoader(StackDataset(**tensors), size, shuffle)


def plain_fit(kind, model, train, valid, epochs):
    state, arrays = model.learn(train, 0)
    held = None
    if valid is not None:
        held = loader(model.inputs(state, valid) | model.targets(state, valid), len(valid), False)
    module = Plain(kind, model)
    lightning.Trainer(
        accelerator="cpu", max_epochs=epochs, gradient_clip_val=model.clip, barebones=True
    ).fit(module, loader(arrays, model.batch_size, True), held)
    return state, module


def rival(kind, model, parts, examples):
    torch.manual_seed(0)
    fits = [plain_fit(kind, model, train, valid, model.epochs) for train, valid in parts]
    best = int(np.median([np.argmin(module.scores) for _, module in fits]))
    plain_fit(kind, model, examples, None, best + 1)
    return pd.concat(
        model.beliefs(state, {name: v.numpy() for name, v in module.outputs[best].items()}, valid)
        for (state, module), (_, valid) in zip(fits, parts, strict=True)
    )


def ours(models, lab, folds):
    def run(model):
        result = lab.validate(model, folds, 0)()
        lab.fit(model.model_copy(update=result.settled), 0).result()
        return result.beliefs

    return together(run, models.values())


def measure():
    task = preset_task("peak", "paper")
    examples = development_rows(task, "us-104")
    judge = Judge(task, examples, cross_validation(examples, task.params.folds))
    parts = [(examples.loc[fold.train], examples.loc[fold.valid]) for fold in judge.folds]
    models = {kind: task.candidates()[kind] for kind in NETWORKS}
    brief = {kind: model.model_copy(update={"epochs": 2}) for kind, model in models.items()}

    def plainly(models):
        return [rival(kind, model, parts, examples) for kind, model in models.items()]

    # Each side first runs briefly, so that neither is timed importing.
    with open_pool(CORES) as pool:
        ours(brief, lab := Lab(examples, pool), judge.folds)
        own = timed(ours, models, lab, judge.folds)
    theirs = []
    for threads in (CORES, 1):
        with threadpool_limits(threads):
            torch.set_num_threads(threads)
            plainly(brief)
            theirs.append(timed(plainly, models))
    rivals = min(theirs, key=lambda result: result[0])
    quality = {
        f"{side}_skill": float(np.mean([judge.scores(judge.terms(b))["skill"] for b in beliefs]))
        for side, (_, beliefs) in (("ours", own), ("rival", rivals))
    }
    work = "Peak paper's cross-validation and refit, three networks"
    return [row(work, own[0], rivals[0], 4, **quality)]
