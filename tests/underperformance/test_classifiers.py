"""The classifiers and their steps, against the libraries and on awkward samples."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble, neural_network, tree
from sklearn.feature_selection import f_classif

from benchmarks.smote_leak import compare
from ipocast.core.catalog import load_task
from ipocast.core.errors import InputError
from ipocast.core.model import blind, columns
from ipocast.training.explaining import shapley
from ipocast.training.search import space
from ipocast.training.storage import save_state
from ipocast.underperformance.beliefs import CHANCE
from ipocast.underperformance.classifier import oversample, select
from ipocast.underperformance.encoding import encode
from ipocast.underperformance.labels import BELOW, FIRST_DAY, RETURN
from ipocast.underperformance.models.xgboost import BINS
from tests.support import labelled, preset, small_market, small_task, tuned

pytestmark = pytest.mark.filterwarnings("ignore")

NAME = "underperformance"
TASK = load_task(NAME, preset(NAME, "default"))
BRIEF = {"n_estimators": 8, "max_iter": 3, "max_epochs": 2, "epochs": 2}
TABLE_8 = {
    "decision_tree": {
        "min_samples_split": 3,
        "min_samples_leaf": 2,
        "max_depth": None,
        "criterion": "entropy",
    },
    "random_forest": {
        "n_estimators": 20,
        "min_samples_split": 7,
        "max_features": "log2",
        "max_depth": 10,
    },
    "bagging": {
        "n_estimators": 10,
        "max_samples": 1.0,
        "max_features": 0.5,
        "bootstrap_features": True,
        "bootstrap": False,
    },
    "adaboost": {"n_estimators": 200, "learning_rate": 1.0},
    "gradient_boosting": {
        "subsample": 0.5,
        "n_estimators": 100,
        "min_samples_split": 9,
        "min_samples_leaf": 5,
        "max_features": "sqrt",
        "max_depth": 3,
        "learning_rate": 0.2,
    },
    "xgboost": {
        "subsample": 0.8,
        "scale_pos_weight": 1.0,
        "reg_lambda": 0,
        "reg_alpha": 0.1,
        "n_estimators": 100,
        "min_child_weight": 2,
        "max_depth": 5,
        "learning_rate": 0.1,
        "gamma": 0.3,
        "colsample_bytree": 0.6,
    },
    "extra_trees": {
        "n_estimators": 900,
        "min_samples_split": 10,
        "min_samples_leaf": 1,
        "max_features": "log2",
        "max_depth": None,
    },
    "mlp": {
        "hidden_layer_sizes": (128, 64, 32),
        "alpha": 0.0001,
        "batch_size": 32,
        "max_iter": 500,
    },
    "tabnet": {
        "n_d": 8,
        "n_a": 8,
        "n_steps": 3,
        "gamma": 1.3,
        "lambda_sparse": 0.001,
        "momentum": 0.02,
        "learning_rate": 0.02,
        "max_epochs": 100,
    },
    "ann": {"layers": (64, 32, 16), "dropout": 0.2, "batch_size": 32, "epochs": 200},
}


def brief(name, **settings):
    fields = type(TASK.model(name, {})).model_fields
    return TASK.model(name, {k: v for k, v in (BRIEF | settings).items() if k in fields})


def sample(size, seed=0):
    random = np.random.default_rng(seed)
    inputs = random.standard_normal((size, 6))
    return inputs, (inputs[:, 0] + inputs[:, 1] ** 2 + random.standard_normal(size) > 1.3) * 1


def awkward(size, fell):
    """Deals with blanks, a wild value, an empty column, a constant and a category."""
    random = np.random.default_rng(size)
    returns = np.where(np.arange(size) < fell, -0.2, 0.3)
    return pd.DataFrame(
        {
            "x_offer_value": random.lognormal(18, 1, size),
            "x_roe": [1e12, np.nan, np.nan, *(returns + random.normal(0, 0.2, size))[3:]],
            "x_eps": np.nan,
            "x_offer_price": 10.0,
            "x_offer_shares": np.nan,
            "x_board": pd.Series(np.resize(["main", "sme", None], size), dtype="str"),
            "as_of": pd.bdate_range("2024-01-01", periods=size),
            BELOW: (returns < 0) * 1.0,
            RETURN: returns,
            FIRST_DAY: np.nan,
        }
    )


@pytest.mark.parametrize("name", ["quick", "default", "paper"])
def test_table_8_is_the_first_trial(name):
    models = load_task(NAME, preset(NAME, name)).candidates()
    assert name == "quick" or set(models) > {*TABLE_8, "stacking"}
    for kind in TABLE_8.keys() & models:
        first = models[kind].model_dump()
        assert first | TABLE_8[kind] | {"smote": True, "least_f": 0.2} == first
        for setting, values in space(models[kind]).items():
            assert values._contains(values.to_internal_repr(first[setting]))


def library(name):
    from xgboost import XGBClassifier

    kind = {
        "decision_tree": tree.DecisionTreeClassifier,
        "adaboost": ensemble.AdaBoostClassifier,
        "gradient_boosting": ensemble.GradientBoostingClassifier,
        "mlp": neural_network.MLPClassifier,
        "xgboost": lambda **settings: XGBClassifier(**settings, max_bin=BINS, n_jobs=1),
        "random_forest": ensemble.RandomForestClassifier,
        "extra_trees": ensemble.ExtraTreesClassifier,
        "bagging": ensemble.BaggingClassifier,
    }[name]
    return kind(**TABLE_8[name], random_state=3)


def both(name, **settings):
    (inputs, labels), (new, _) = sample(150), sample(100, 1)
    # Training rows too, since they lie on XGBoost's thresholds.
    new, model = np.vstack([new, inputs]), TASK.model(name, settings)
    theirs = library(name).set_params(**settings).fit(inputs, labels).predict_proba(new)[:, 1]
    return model.chance(model.learn(inputs, labels, 3), new), theirs


@pytest.mark.parametrize(
    "name", ["decision_tree", "adaboost", "gradient_boosting", "xgboost", "mlp"]
)
def test_plain_arrays_forecast_as_the_library_does(name):
    ours, theirs = both(name)
    assert ours == pytest.approx(theirs, abs=1e-5)


@pytest.mark.parametrize("name", ["random_forest", "extra_trees", "bagging"])
def test_a_forest_is_scikit_learns_but_for_its_random_draws(name):
    ours, theirs = both(name, n_estimators=600)
    assert abs(ours - theirs).mean() < 0.02


@pytest.mark.parametrize("name", list(TASK.params.models))
@pytest.mark.parametrize("fell", [0, 1, 5])
def test_a_tiny_awkward_fold_trains_and_forecasts(name, fell):
    model = brief(name, pca=fell == 1)
    new = blind(awkward(6, 3)).assign(x_board="unseen", x_eps=2.0)
    new.loc[0, columns(new, "x_")] = np.nan
    chances = model.predict(model.fit(awkward(20, fell), 0), new)[CHANCE]
    assert len(chances) == 6 and chances.between(0, 1).all()


@pytest.mark.parametrize("name", ["size", "stacking", "ann", "return_kernel"])
@pytest.mark.parametrize("scaling", ["rank", "standard"])
def test_with_no_input_that_varies_every_deal_is_alike(name, scaling):
    train = awkward(20, 5).assign(x_offer_value=np.nan, x_roe=1.0).drop(columns="x_board")
    model = brief(name, scaling=scaling)
    assert model.predict(model.fit(train, 0), blind(train))[CHANCE].round(9).nunique() == 1


@pytest.mark.parametrize("name", ["adaboost", "bagging", "stacking", "tabnet", "return_kernel"])
def test_attributions_add_up_and_find_the_input_that_matters(name):
    deals, model = awkward(200, 70), brief(name, max_epochs=25, n_steps=1)
    state, inputs = model.fit(deals, 0), TASK.inputs(deals)

    def predict(rows):
        return model.predict(state, rows)[CHANCE].to_numpy()

    asked = blind(deals.iloc[::10])
    found = shapley(predict, asked, deals, inputs, 8, 0)
    assert list(found.values) == ["offer_value", "roe", "offer_price", "board"]
    assert list(found.values.sum(axis=1) + found.base) == pytest.approx(predict(asked))
    assert found.values.abs().mean().idxmax() == "roe"


FRESH = """
import json, pathlib, sys, pandas
from ipocast.core.catalog import load_task
from ipocast.training.storage import load_state

task = load_task("underperformance", {"models": {"base_rate": {}}})
deals, made = pandas.read_parquet("deals.parquet"), {}
for name in sys.argv[1:]:
    state = load_state(pathlib.Path(name))
    made[name] = task.model(name, {}).predict(state, deals)["p_below_offer"].tolist()
print(json.dumps([made, sorted({"sklearn", "xgboost", "lightning"} & set(sys.modules))]))
"""


def test_a_fresh_process_forecasts_alike_with_no_training_library(tmp_path):
    deals, made = awkward(40, 15), {}
    blind(deals).to_parquet(tmp_path / "deals.parquet")
    for name in TASK.params.models:
        model = TASK.model(name, {})
        save_state(state := brief(name).fit(deals, 0), tmp_path / name)
        made[name] = model.predict(state, blind(deals))[CHANCE].tolist()
    assert {path.suffix for path in tmp_path.glob("*/*")} == {".json", ".safetensors"}
    printed = subprocess.check_output([sys.executable, "-c", FRESH, *made], cwd=tmp_path)
    assert json.loads(printed) == [made, []]


def test_smote_balances_a_small_fold_and_makes_no_fractional_category():
    table = np.column_stack([sample(20)[0], np.arange(20) % 3 - 1])
    more, labels = oversample(table, (np.arange(20) < 5) * 1, 6, 0)
    assert list(np.bincount(labels)) == [15, 15] and set(more[:, -1]) == {-1, 0, 1}


def test_anova_keeps_what_reaches_the_threshold_and_at_least_one():
    inputs, labels = sample(60)
    scores = f_classif(inputs, labels)[0]
    assert list(select(inputs, labels, 0.5)) == list(np.flatnonzero(scores >= 0.5))
    assert list(select(inputs, labels, 1e9)) == [scores.argmax()]


def test_a_column_keeps_the_type_that_it_had_in_training():
    train = awkward(30, 10).assign(x_board=["10", "a"] * 15)
    state, new = brief("logistic").fit_encoder(train), blind(train.head(1))
    assert (encode(state, new.assign(x_board=10.0)) == encode(state, new)).all()
    with pytest.raises(InputError, match=r"roe is a number .* 'high'"):
        encode(state, new.assign(x_roe="high"))


def test_a_missing_offer_value_is_worked_out_in_the_markets_own_unit():
    source = small_market()
    ipos = source.tables["ipos"].assign(offer_value=lambda deals: deals["offer_value"] / 1e7)
    source = replace(source, tables=source.tables | {"ipos": ipos})
    state = brief("logistic").fit_encoder(labelled(TASK, source))
    stated, inferred = (
        encode(state, TASK.requested(TASK.request(rows, source.config, "deals"), source))
        for rows in (ipos.tail(20), ipos.tail(20).drop(columns="offer_value"))
    )
    assert abs(stated - inferred).max() < 0.2


def test_smote_before_the_split_finds_skill_in_noise():
    auc = compare(samples=4)["auc", "mean"]
    assert auc["before the split"] > 0.75 and auc["inside the folds"] < 0.62


def test_cross_validation_finds_the_planted_signal_and_none_in_shuffled_labels():
    models = {"base_rate": {}, "logistic": {}, "random_forest": {}, "return_kernel": {}}
    task = small_task(NAME, models=models)
    examples = labelled(task, small_market())
    outcomes = columns(examples, "actual_")

    def scores(rows):
        tuning = tuned(task, rows)
        return pd.Series(tuning.scores[tuning.plan.selected]["pooled"])

    def shuffled(seed):
        drawn = examples[outcomes].sample(frac=1, random_state=seed).set_axis(examples.index)
        return examples.assign(**drawn)

    noise = pd.DataFrame([scores(shuffled(seed)) for seed in range(4)]).mean()
    assert noise["roc_auc"] < 0.56 and noise["brier_skill"] < 0.015
    assert scores(examples)["roc_auc"] > 0.6
