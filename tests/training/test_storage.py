import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor

from ipocast.core.errors import InputError
from ipocast.training.storage import load_state, save_state


class Stranger:
    def get_params(self):
        return {}


def test_a_users_scikit_learn_model_is_stored_without_pickle(tmp_path):
    inputs = np.random.default_rng(0).normal(size=(30, 3))
    forest = RandomForestRegressor(3, random_state=0).fit(inputs, inputs[:, 0])
    save_state({"forest": forest, "blank": float("nan"), "_cache": object()}, tmp_path)
    state = load_state(tmp_path)
    assert state.keys() == {"forest", "blank"}
    assert np.isnan(state["blank"])
    assert (state["forest"].predict(inputs) == forest.predict(inputs)).all()


def test_a_file_with_an_unknown_type_is_not_loaded(tmp_path):
    save_state({"model": Stranger()}, tmp_path)
    with pytest.raises(InputError, match="Stranger"):
        load_state(tmp_path)
