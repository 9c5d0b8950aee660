"""SHAP for the paper's LSTM: our gradient estimate against `shap.KernelExplainer`.

Both explain the same network and forecasts against the same background, on one thread. The rival
runs at its default sample size. Ours raises its draws, from none, until its error is no
greater. Errors are measured against plain permutation sampling, which has no bias.
"""

import time

import numpy as np
import shap
import torch

from benchmarks.common import markets
from ipocast.issuance.examples import weekly_examples
from ipocast.issuance.models.lstm import LSTM
from ipocast.issuance.mood import charted
from ipocast.issuance.owen import shap_values
from ipocast.issuance.task import Issuance
from ipocast.market.reader import read_market
from ipocast.training.explaining import spread
from ipocast.training.pool import settle

FORECASTS, BACKGROUND, WALKS = 4, 20, 24
MUST = 10


def permutations(predict, example, background, seed):
    """Shapley values from random orders of the inputs, each also walked backward."""
    random, size = np.random.default_rng(seed), example.numel()
    total = torch.zeros(size, dtype=torch.float64)
    for start in background.repeat_interleave(WALKS // 2, dim=0):
        order = torch.tensor(random.permutation(size))
        for ranks in (order, size - 1 - order):
            arrived = (ranks < torch.arange(size + 1)[:, None]).view(-1, *example.shape)
            total += predict(torch.where(arrived, example, start)).double().diff()[ranks]
    return (total / (len(background) * WALKS)).view(example.shape).numpy()


def timed(work):
    start = time.process_time()
    return work(), time.process_time() - start


def measure() -> list[dict]:
    settle()
    market = read_market(markets() / "us", Issuance.tables)
    examples = weekly_examples(market, market)
    examples = examples[examples["known_at"].notna() & charted(examples)]
    model = LSTM(lookback=8, epochs=100)
    state, weeks = model.fit(examples, 0), examples.query("primary")
    predict = model.function(state)
    background = model.sequences(state, spread(weeks.iloc[:-1], BACKGROUND))
    explained = model.sequences(state, spread(weeks.iloc[7:-7], FORECASTS))

    halves = [
        np.array([permutations(predict, x, background, seed) for x in explained]) for seed in (1, 2)
    ]
    reference = np.mean(halves, axis=0)

    def error(values):
        gaps = np.reshape(values, reference.shape) - reference
        return float(np.linalg.norm(gaps) / np.linalg.norm(reference))

    def flat(rows):
        sequences = torch.tensor(rows, dtype=torch.float32).view(-1, *background.shape[1:])
        with torch.inference_mode():
            # In pieces that fit the processor's cache, which is faster than all at once.
            return torch.cat([predict(part) for part in sequences.split(1024)]).numpy()

    def kernel():
        np.random.seed(0)
        explainer = shap.KernelExplainer(flat, background.flatten(1).numpy())
        # The default lasso would keep ten inputs and zero the rest.
        return explainer.shap_values(explained.flatten(1).numpy(), l1_reg=False, silent=True)

    theirs, rival = timed(kernel)
    for draws in (0, *2 ** np.arange(8)):
        values, ours = timed(
            lambda n=int(draws): [shap_values(predict, x, background, n, 0) for x in explained]
        )
        if error(values) <= error(theirs):
            break
    else:
        raise RuntimeError("our estimate never reached the error of KernelExplainer")
    return [
        {
            "work": "SHAP for the LSTM, to the same error",
            "ratio": rival / ours,
            "must": MUST,
            "ours": ours,
            "rival": rival,
            "draws": int(draws),
            "our_error": error(values),
            "rival_error": error(theirs),
            "reference_error": error(halves[0]),
        }
    ]
