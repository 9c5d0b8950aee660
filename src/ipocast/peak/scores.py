"""How peak forecasts are scored."""

import numpy as np
import pandas as pd

from ipocast.core.metric import Metric, Terms
from ipocast.core.model import Frame
from ipocast.evaluation.metrics import LEVELS, mean, pinball, skill, smape
from ipocast.peak.beliefs import ALL_DAYS, MOVES, day_chances, forecast
from ipocast.peak.labels import TYPES


def naive(train: Frame) -> dict[str, float]:
    """The training medians, new-high rate and quantiles. A median day is a whole day."""
    values = {
        "peak_pct": train["actual_peak_pct"].median(),
        "peak_day": train["actual_peak_day"].quantile(0.5, interpolation="lower"),
        "p_new_high": train["actual_new_high"].mean(),
    }
    for move, names in MOVES.items():
        values |= dict(zip(names, np.quantile(train[f"actual_{move}"], LEVELS), strict=True))
    return {name: float(value) for name, value in values.items()}


def terms(beliefs: Frame, truth: Frame) -> Frame:
    made = forecast(beliefs, truth)
    peak, day = truth["actual_peak_pct"].to_numpy(), truth["actual_peak_day"].to_numpy()
    new_high, chances = truth["actual_new_high"].to_numpy(), day_chances(beliefs, truth)
    found = {
        "peak": smape(peak, made["peak_pct"].to_numpy()),
        "peak_median": smape(peak, truth["ref_peak_pct"].to_numpy()),
        "peak_rule": smape(peak, truth["high"].to_numpy() - 1),
        "day": smape(day, made["peak_day"].to_numpy()),
        "day_expected": smape(day, chances @ ALL_DAYS),
        "day_median": smape(day, truth["ref_peak_day"].to_numpy()),
        "day_rule": smape(day, truth["high_day"].to_numpy()),
        "brier": (made["p_new_high"].to_numpy() - new_high) ** 2,
        "brier_rate": (truth["ref_p_new_high"].to_numpy() - new_high) ** 2,
        "price_miss": abs(made["peak_price"].to_numpy() - truth["actual_peak_price"].to_numpy()),
        "day_miss": abs(made["peak_day"].to_numpy() - day),
        "mode_miss": abs(ALL_DAYS[chances.argmax(axis=1)] - day),
        "expected_miss": abs(chances @ ALL_DAYS - day),
        "type": made["path_type"].to_numpy(),
        "actual_type": truth["actual_path_type"].to_numpy(),
    }
    found["type_hit"] = found["type"] == found["actual_type"]
    for move, names in MOVES.items():
        actual, quantiles = truth[f"actual_{move}"].to_numpy(), made[names].to_numpy()
        found[move] = pinball(actual, quantiles)
        found[f"{move}_naive"] = pinball(actual, truth[[f"ref_{n}" for n in names]].to_numpy())
        found[f"{move}_80"] = (quantiles[:, 0] <= actual) & (actual <= quantiles[:, 4])
        found[f"{move}_50"] = (quantiles[:, 1] <= actual) & (actual <= quantiles[:, 3])
    return pd.DataFrame(found, truth.index)


def macro_f1(terms: Terms) -> float:
    """The mean F1 of the types that were forecast or occurred."""
    said, true = (terms[name][:, None] == TYPES for name in ("type", "actual_type"))
    counts = said.sum(axis=0) + true.sum(axis=0)
    return float((2 * (said & true).sum(axis=0)[counts > 0] / counts[counts > 0]).mean())


PEAK, DAY = ("peak", "peak_rule"), ("day", "day_rule")
BRIER, UPSIDE = ("brier", "brier_rate"), ("upside", "upside_naive")
METRICS = (
    skill("skill", "Mean skill", PEAK, DAY, BRIER, UPSIDE, headline=True),
    skill("uss_peak", "USS peak", ("peak", "peak_median"), headline=True),
    skill("uss_day", "USS day", ("day", "day_median"), headline=True),
    skill("new_high_brier_skill", "New-high Brier skill", BRIER, headline=True),
    skill("upside_pinball_skill", "Upside pinball skill", UPSIDE, headline=True),
    mean("upside_coverage_80", "Upside in q10-q90", "upside_80", None, headline=True),
    skill("uss_peak_vs_week_one", "USS peak against the week-one rule", PEAK),
    skill("uss_day_vs_week_one", "USS day against the week-one rule", DAY),
    skill("uss_day_expected", "USS of the expected day", ("day_expected", "day_median")),
    skill("drawdown_pinball_skill", "Drawdown pinball skill", ("drawdown", "drawdown_naive")),
    mean("upside_coverage_50", "Upside in q25-q75", "upside_50", None),
    mean("drawdown_coverage_80", "Drawdown in q10-q90", "drawdown_80", None),
    mean("drawdown_coverage_50", "Drawdown in q25-q75", "drawdown_50", None),
    mean("type_accuracy", "Type accuracy", "type_hit", "higher"),
    Metric("type_macro_f1", "Type macro F1", macro_f1, "higher"),
    mean("smape_peak", "sMAPE of the peak", "peak"),
    mean("smape_day", "sMAPE of the day", "day"),
    mean("peak_price_mae", "Peak price MAE", "price_miss"),
    mean("day_mae", "Day MAE", "day_miss"),
    mean("day_mae_mode", "Day MAE by mode", "mode_miss"),
    mean("day_mae_expected", "Day MAE by expectation", "expected_miss"),
)
