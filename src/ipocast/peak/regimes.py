"""Path types within periods of M2 growth."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ipocast.core.model import Frame
from ipocast.peak.labels import TYPES
from ipocast.peak.params import Regime


def regime_of(examples: Frame, regimes: Sequence[Regime]) -> pd.Series:
    """Each listing's regime, or blank outside them all."""
    periods = pd.IntervalIndex.from_tuples(
        [(pd.Timestamp(r.start), pd.Timestamp(r.end)) for r in regimes],
        closed="both",
        dtype="interval[datetime64[ns], both]",
    )
    codes = periods.get_indexer(examples["listing_date"].astype("datetime64[ns]"))
    return pd.Series(pd.Categorical.from_codes(codes, [r.name for r in regimes]), examples.index)


def type_counts(examples: Frame, regimes: Sequence[Regime]) -> Frame:
    kinds = pd.DataFrame({f"Type {k}": examples["actual_path_type"] == k for k in TYPES})
    return kinds.groupby(regime_of(examples, regimes), observed=False).sum()


def contraction_test(examples: Frame, regimes: Sequence[Regime]) -> dict[str, float] | None:
    """Is type 1 commoner under contraction than in the other regimes?

    A one-sided test of the gap in shares, with errors clustered by month of listing.
    """
    from statsmodels.regression.linear_model import OLS

    regime = regime_of(examples, regimes).dropna()
    listings = examples.loc[regime.index]
    shrinking = regime.isin([r.name for r in regimes if r.contraction]).to_numpy()
    months = pd.factorize(listings["listing_date"].dt.to_period("M"))[0]
    if min(len(set(months[shrinking])), len(set(months[~shrinking]))) < 2:
        return None
    first = (listings["actual_path_type"] == 1).to_numpy(float)
    fit = OLS(first, np.column_stack([np.ones(len(first)), shrinking])).fit(
        cov_type="cluster", cov_kwds={"groups": months}, use_t=True
    )
    half = float(fit.pvalues[1] / 2)
    return {
        "contraction": float(first[shrinking].mean()),
        "otherwise": float(first[~shrinking].mean()),
        "p_value": half if fit.params[1] > 0 else 1 - half,
    }
