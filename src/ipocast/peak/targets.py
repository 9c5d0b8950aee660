"""The arrays that a peak network reads and is trained toward."""

import numpy as np

from ipocast.core.model import AUXILIARY, Array, Frame, State
from ipocast.evaluation.calibration import fit_platt, logistic
from ipocast.evaluation.metrics import LEVELS
from ipocast.market.months import WEEK
from ipocast.peak.beliefs import ALL_DAYS, EXCESS_LEVELS
from ipocast.peak.features import signed_log
from ipocast.peak.labels import LATER_DAYS, PATH, TYPES, possible_types
from ipocast.training.network import Arrays


def fit_priors(train: Frame) -> State:
    """What the distance to week one's high and the volatility say, before any network speaks."""
    new_high, moves = train["actual_new_high"].to_numpy(), _moves(train)
    line = fit_platt(logistic(_nearness(train)), new_high, np.ones(len(train)), prior=1)
    excess = (moves[:, 0] - train["x_gap"].to_numpy())[new_high > 0]
    # Unit exponential quantiles stand in until there are new highs to learn from.
    excess = np.concatenate([excess, -np.log1p(-LEVELS)])
    return {
        "prior_new_high": line,
        "prior_excess": np.diff(np.quantile(excess, EXCESS_LEVELS), prepend=0),
        "prior_moves": np.diff(np.quantile(moves, LEVELS, axis=0).T, prepend=0),
    }


def anchors(state: State, examples: Frame) -> Arrays:
    """Week one's facts, as the heads and the losses need them."""
    intercept, slope = state["prior_new_high"]
    size = len(examples)
    return {
        "prior_new_high": intercept + slope * _nearness(examples)[:, None],
        "prior_excess": np.tile(state["prior_excess"], (size, 1)),
        "prior_moves": np.tile(state["prior_moves"], (size, 1, 1)),
        "types_open": possible_types(examples["high"].to_numpy(), examples["low"].to_numpy()),
        "peak_days_open": _admissible(examples, "high_day"),
        "trough_days_open": _admissible(examples, "low_day"),
        **{name: examples[[name]].to_numpy() for name in ("high", "low", "close", "volatility")},
    }


def targets(examples: Frame, day_sigma: float, label_smoothing: float) -> Arrays:
    def outcome(name: str) -> Array:
        values: Array = examples[[f"actual_{name}"]].to_numpy()
        return values

    def blurred(day: Array, admissible: Array) -> Array:
        # Blur never crosses the end of week one, or it would bias the chance of a new high.
        near = np.exp(-0.5 * ((ALL_DAYS - day) / day_sigma) ** 2)
        near = near * admissible * ((ALL_DAYS > WEEK) == (day > WEEK))
        shares: Array = near / near.sum(axis=1, keepdims=True)
        return shares

    peak, trough = outcome("peak_pct"), outcome("trough_pct")
    kinds = possible_types(examples["high"].to_numpy(), examples["low"].to_numpy())
    smoothing = label_smoothing * kinds / kinds.sum(axis=1, keepdims=True)
    path = _future_path(examples)
    known = ~np.isnan(path)
    path = np.nan_to_num(path)
    means = path.sum(axis=1) / known.sum(axis=1).clip(min=1)
    return {
        "type_target": (1 - label_smoothing) * (outcome("path_type") == TYPES) + smoothing,
        "peak": signed_log(peak),
        "peak_day": outcome("peak_day"),
        "peak_day_target": blurred(outcome("peak_day"), _admissible(examples, "high_day")),
        "moves": _moves(examples)[..., None],
        "trough": signed_log(trough),
        "trough_day_target": blurred(outcome("trough_day"), _admissible(examples, "low_day")),
        "binaries": np.hstack([outcome("peak_day") <= outcome("trough_day"), peak > 0, trough < 0]),
        "last_close": signed_log(examples[[f"{AUXILIARY}last_close"]].to_numpy() - 1),
        "summary": means,
        "path": path.reshape(len(path), -1),
        "path_known": known.reshape(len(path), -1),
    }


def _nearness(examples: Frame) -> Array:
    """Roughly the log-odds that a random walk regains week one's high."""
    odds: Array = -2 * np.log(examples["x_gap"].to_numpy() + 0.3)
    return odds


def _moves(examples: Frame) -> Array:
    moves = np.log1p(examples[["actual_upside", "actual_drawdown"]].to_numpy())
    scaled: Array = moves / examples[["volatility"]].to_numpy()
    return scaled


def _admissible(examples: Frame, seen_day: str) -> Array:
    """Week one's own extreme, and each later day of the window."""
    later = (ALL_DAYS > WEEK) & (examples[["window_days"]].to_numpy() >= ALL_DAYS)
    days: Array = later | (examples[[seen_day]].to_numpy() == ALL_DAYS)
    return days


def _future_path(examples: Frame) -> Array:
    """Later closes, highs and lows against day 5's close, and volume as a z-score."""
    path = examples[PATH].to_numpy().reshape(len(examples), len(LATER_DAYS), -1)
    close, unit = (examples[name].to_numpy()[:, None, None] for name in ("close", "volatility"))
    volume = np.ma.masked_invalid(path[..., 3:])
    score = (volume - volume.mean(axis=1, keepdims=True)) / (
        volume.std(axis=1, keepdims=True) + 1e-9
    )
    return np.concatenate(
        [np.arcsinh(np.log(path[..., :3] / close) / unit), score.filled(np.nan)], -1
    )
