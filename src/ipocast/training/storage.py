"""A fitted model's state as plain files. Nothing is pickled, so loading runs no stored code."""

from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file, save_file

from ipocast.core.errors import InputError
from ipocast.core.files import read_json, write_json
from ipocast.core.model import State

ARRAYS, VALUES = "arrays.safetensors", "values.json"
TRUSTED = ("sklearn.", "numpy.", "xgboost.")


def save_state(state: State, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    arrays, values = {}, {}
    for name, value in state.items():
        if name.startswith("_"):
            continue
        if isinstance(value, np.ndarray):
            arrays[name] = np.array(value, order="C")
        elif hasattr(value, "save_raw"):
            (folder / f"{name}.ubj").write_bytes(value.save_raw("ubj"))
        elif hasattr(value, "get_params"):
            from zipfile import ZIP_DEFLATED

            import skops.io

            skops.io.dump(value, folder / f"{name}.skops", compression=ZIP_DEFLATED)
        else:
            values[name] = value
    save_file(arrays, folder / ARRAYS)
    write_json(folder / VALUES, values, exact=True)


def load_state(folder: Path) -> State:
    state: State = read_json(folder / VALUES) | load_file(folder / ARRAYS)
    for path in folder.glob("*.ubj"):
        import xgboost

        state[path.stem] = xgboost.Booster({"nthread": 1}, model_file=bytearray(path.read_bytes()))
    for path in folder.glob("*.skops"):
        state[path.stem] = _load_estimator(path)
    return state


def _load_estimator(path: Path) -> Any:
    import skops.io

    types = skops.io.get_untrusted_types(file=path)
    if strangers := [name for name in types if not name.startswith(TRUSTED)]:
        raise InputError(f"{path}: holds types that no ipocast model uses: {', '.join(strangers)}")
    return skops.io.load(path, trusted=types)
