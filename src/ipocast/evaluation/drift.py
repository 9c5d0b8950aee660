"""How far live inputs have moved from those that a model was tested on."""

import numpy as np
import pandas as pd

from ipocast.core.model import Frame, features

# The critical distance of the two-sample Kolmogorov-Smirnov test is set at this level, shared
# among the inputs.
LEVEL = 0.05


def drift(tested: Frame, live: Frame) -> Frame:
    """Each input's distance from 0 to 1, largest first, and whether chance explains it.

    For numbers it is the Kolmogorov-Smirnov distance, with blanks as the lowest value; for
    categories, the largest change in any one's share.
    """
    names = [name for name in features(tested) if name in live]
    distances = [_distance(tested[name], live[name]) for name in names]
    critical = np.sqrt(
        -np.log(LEVEL / max(len(names), 1) / 2) / 2 * (1 / len(tested) + 1 / len(live))
    )
    table = pd.DataFrame({"input": [n.split("_", 1)[1] for n in names], "distance": distances})
    table["drifted"] = table["distance"] > critical
    return table.sort_values("distance", ascending=False, kind="stable", ignore_index=True)


def _distance(tested: pd.Series, live: pd.Series) -> float:
    numeric = pd.api.types.is_numeric_dtype(tested)
    shares = [
        (
            v.astype(float).round(9).fillna(-np.inf) if numeric else v.astype("str").fillna("")
        ).value_counts(normalize=True)
        for v in (tested, live)
    ]
    gaps = shares[0].sub(shares[1], fill_value=0).sort_index()
    return float((gaps.cumsum() if numeric else gaps).abs().max())
