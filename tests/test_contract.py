"""What every model of every task must do, and every preset."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from ipocast.core.catalog import PACKAGE, TASKS, load_task
from ipocast.core.model import blind
from ipocast.pipeline.creation import params_text
from ipocast.training.storage import load_state, save_state
from tests.support import PARTS, labelled, preset, small_market, small_task

MODELS = [
    (part, path.stem)
    for part in PARTS
    for path in sorted(PACKAGE.joinpath(*part.split(), "models").glob("[a-z]*.py"))
]
CHEAP = {"epochs": 3, "trees": 10, "n_estimators": 10, "max_epochs": 3, "max_iter": 5}


@cache
def examples_of(name):
    return labelled(small_task(name), small_market())


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("name", "kind"), MODELS)
def test_a_model_is_repeatable_storable_and_judges_each_row_alone(name, kind, tmp_path):
    task, examples = small_task(name), examples_of(name)
    fields = type(task.model(kind, {})).model_fields
    model = task.model(kind, {key: value for key, value in CHEAP.items() if key in fields})
    train = model.visible(examples[~examples["holdout"]])
    rows = model.visible(blind(examples[examples["holdout"]]))
    beliefs = model.predict(state := model.fit(train, 0), rows)
    assert beliefs.index.equals(rows.index)
    assert np.isfinite(beliefs.to_numpy(float)).all()
    pd.testing.assert_frame_equal(
        model.predict(model.fit(train, 0), rows), beliefs, check_exact=True
    )
    pd.testing.assert_frame_equal(model.predict(state, rows[3:4]), beliefs[3:4], atol=1e-6)

    save_state(state, tmp_path)
    assert {path.suffix for path in tmp_path.iterdir()} <= {
        ".json",
        ".safetensors",
        ".skops",
        ".ubj",
    }
    pd.testing.assert_frame_equal(model.predict(load_state(tmp_path), rows), beliefs)

    calibration = task.calibrate(beliefs[:0], examples[:0], True)
    forecast = task.forecast(task.adjust(beliefs, rows, calibration), rows, task.options)
    assert forecast.notna().all(axis=None)


@pytest.mark.parametrize("name", TASKS)
def test_the_presets_are_valid_and_between_them_train_every_model(name):
    listed = {
        kind
        for which in ("quick", "default", "paper")
        for kind in load_task(name, preset(name, which)).candidates()
    }
    assert listed == {kind for task, kind in MODELS if task == name}


def test_the_checkout_is_the_quick_workspace(request):
    def settings(text):
        return [line for line in text.splitlines() if not line.startswith("market:")]

    own = (request.config.rootpath / "params.yaml").read_text()
    assert settings(own) == settings(params_text(None, "quick"))
