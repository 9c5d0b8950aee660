import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.metrics import f1_score

from ipocast.core.model import blind
from ipocast.evaluation.metrics import smape
from ipocast.market.simulate import simulate
from ipocast.peak.beliefs import MOVES, TYPE, best_day, best_peak, day_chances, forecast
from ipocast.peak.params import Regime
from ipocast.peak.regimes import contraction_test
from ipocast.peak.scores import macro_f1
from ipocast.training.trainer import Stack
from tests.support import labelled, small_market, small_task

TASK = small_task("peak")
NETWORKS = ["moe", "lstm", "transformer"]
SETTINGS = {"ridge": {}, "forest": {"trees": 20}} | {name: {"epochs": 7} for name in NETWORKS}


@pytest.fixture(scope="module")
def examples():
    return labelled(TASK, small_market())


@pytest.mark.parametrize("kind", SETTINGS)
def test_no_forecast_contradicts_week_one(examples, kind):
    model, rows = TASK.model(kind, SETTINGS[kind]), blind(examples[examples["holdout"]])
    beliefs = model.predict(model.fit(examples[~examples["holdout"]], 0), rows)
    made, chances = forecast(beliefs, rows), day_chances(beliefs, rows)
    assert (made["peak_pct"] >= rows["high"] - 1).all()
    early = made["peak_day"] <= 5
    assert 0 < early.sum() < len(rows)
    assert (made["peak_day"] == rows["high_day"])[early].all()
    assert (made["peak_day"] <= rows["window_days"]).all()
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    np.testing.assert_allclose(beliefs[TYPE].sum(axis=1), 1)
    assert not beliefs.loc[rows["high"] > 1.000001, "type_4"].any()
    assert not beliefs.loc[rows["low"] < 0.999999, "type_2"].any()
    assert ((made["path_type"] == 4) == (made["peak_pct"].round(6) <= 0)).all()
    for names in MOVES.values():
        assert (np.diff(made[names]) >= 0).all()


def test_point_forecasts_have_the_least_expected_smape():
    random = np.random.default_rng(0)
    high, new_high = random.uniform(0.7, 1.6, 40), random.random(40)
    excess = np.sort(random.exponential(0.2, (40, 8)))
    for row, chosen in enumerate(best_peak(high, new_high, excess)):
        outcomes = np.append(high[row], high[row] * np.exp(excess[row])) - 1
        weights = np.append(1 - new_high[row], np.full(8, new_high[row] / 8))
        grid = np.linspace(-0.5, 4, 2000)[:, None]
        assert smape(outcomes, chosen) @ weights <= (smape(outcomes, grid) @ weights).min() + 1e-5
    # The expected day here is 8.6, on which the peak cannot fall.
    assert best_day(np.eye(23)[[0, 19]].T @ [0.6, 0.4]) == 1


def test_auxiliary_losses_wait_five_epochs_and_then_ramp_up(examples):
    model = TASK.model("moe", {})
    data = Stack([model.learn(examples, 0)[1]], 1)
    batch, _ = data.take(torch.arange(32)[None])
    module = model.architecture(1, {n: v.shape[2:] for n, v in batch.items()}).eval()
    losses = [model.loss(module(batch), batch, epoch).sum().item() for epoch in range(17)]
    assert len(set(losses[:5])) == len(set(losses[14:])) == 1
    assert (np.diff(losses[4:15]) > 0).all()
    model.loss(module(batch), batch, 16).sum().backward()
    assert all(parameter.grad.any() for parameter in module.parameters())


def test_day_targets_are_blurred_over_admissible_days_only(examples):
    target = TASK.model("moe", {}).targets({}, examples)["peak_day_target"]
    day, last = (examples[name].to_numpy(int) for name in ("actual_peak_day", "window_days"))
    np.testing.assert_allclose(target.sum(axis=1), 1)
    assert (target.argmax(axis=1) + 1 == day).all()
    assert not target[np.arange(1, 24) > last[:, None]].any()
    assert not target[day > 5, :5].any()
    middle = target[day == 12][0]
    assert middle[12] / middle[11] == pytest.approx(np.exp(-0.5 / 1.2**2))


def test_the_forest_draws_from_meinshausens_weights():
    inputs, noise, new = np.split(np.random.default_rng(0).normal(size=(300, 12)), [5, 7], axis=1)
    moves, model = inputs[:, :2] + noise, TASK.model("forest", {"trees": 300, "leaf": 20})
    _, drawn = model.draw(model.learn(inputs, moves, 3), new[:5])
    theirs = ExtraTreesRegressor(300, min_samples_leaf=20, max_features=0.5, random_state=3)
    shared = theirs.fit(inputs, moves).apply(new[:5])[:, None] == theirs.apply(inputs)
    weights = (shared / shared.sum(axis=1, keepdims=True)).mean(axis=2)
    for side in range(2):
        for cut in (-1.5, 0, 0.7, 2):
            exact = weights @ (moves[:, side] <= cut)
            np.testing.assert_allclose((drawn[..., side] <= cut).mean(axis=1), exact, atol=0.015)


def test_macro_f1_matches_scikit_learn():
    said, true = np.random.default_rng(0).choice([1, 2, 4], (2, 60))
    ours = macro_f1({"type": said, "actual_type": true})
    assert ours == pytest.approx(f1_score(true, said, average="macro"))


@pytest.mark.parametrize("signal", [1.0, 0.0])
def test_the_planted_momentum_is_recovered_and_none_is_invented(signal):
    rows = labelled(TASK, simulate(seed=2, signal=signal))
    model = TASK.model("ridge", {})
    made = forecast(model.predict(model.fit(rows, 0), blind(rows)), rows)
    lean = (np.log1p(made["upside_q50"]) + np.log1p(made["drawdown_q50"])) / rows["volatility"]
    slope = np.polyfit(rows["x_drift"], lean, 1)[0]
    assert slope > 0.3 if signal else abs(slope) < 0.15


@pytest.mark.parametrize(("share", "found"), [(0.8, True), (0.5, False), (0.2, False)])
def test_the_regime_test_finds_only_a_real_excess_of_type_one(share, found):
    dates = pd.date_range("2020-01-01", "2023-12-31", freq="3D")
    chance = np.where(dates.year == 2023, share, 0.5)
    kinds = np.where(np.random.default_rng(0).random(len(dates)) < chance, 1, 2)
    regimes = [
        Regime(name="up", start="2020-01-01", end="2022-12-31"),
        Regime(name="down", start="2023-01-01", end="2023-12-31", contraction=True),
    ]
    test = contraction_test(
        pd.DataFrame({"listing_date": dates, "actual_path_type": kinds}), regimes
    )
    assert (test["p_value"] < 0.05) == found
