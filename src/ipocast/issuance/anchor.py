"""The anchor that our own models correct: the market's recent pace, times the week's season.

Every input is relative to the anchor, so a boom beyond anything in training looks ordinary.
"""

from dataclasses import dataclass

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat

from ipocast.core.model import Array, Frame, Model, State
from ipocast.evaluation.calibration import recency
from ipocast.issuance.counts import USUAL_DISPERSION
from ipocast.issuance.examples import COUNTS, HISTORY, decay
from ipocast.issuance.regression import regress
from ipocast.issuance.seasons import calendar_terms
from ipocast.issuance.signals import CLIMATE, QUEUES
from ipocast.issuance.weeks import week_of
from ipocast.training.scaling import fit_scaler, scaled

# Half-lives, in weeks, of the paces that are set beside the anchor's own.
FAST, SLOW = 1, 13


@dataclass(frozen=True)
class Reading:
    """Examples as seen from the anchor."""

    anchor: Array
    # Logs of ratios: the fast and slow paces to the anchor's, and the season of the week ahead.
    pace: Array
    # Standardised context, 0 where it is lacking.
    signals: Array
    # Each past week's log count over the anchor's fit of it, and its log season. Newest first.
    past: Array


class Anchored(Model):
    # Weeks for a count to lose half its weight in the pace.
    half_life: PositiveFloat = 5.0
    season_penalty: PositiveFloat = 6.0
    # How fast the season fades as the share of SPACs grows. They need no roadshow.
    spac_damping: NonNegativeFloat = 1.4
    # Years for a training week to lose half its weight.
    memory: PositiveFloat = 6.0

    def weights(self, train: Frame) -> Array:
        weights = recency(train["as_of"].to_numpy(), 365 * self.memory)
        relative: Array = weights / weights.mean()
        return relative

    def fit_anchor(self, train: Frame) -> State:
        train = train[train["horizon"] == 1]
        habits, closures = calendar_terms(_calendar(train), week_of(train["as_of"]) + 1)
        state: State = {
            "habits_centre": habits.mean(axis=0),
            "closures_centre": closures.mean(axis=0),
            "spac_share": float(np.nan_to_num(train["x_spac_share"].tail(52).mean())),
        }
        habits = (habits - state["habits_centre"]) * self._habit(state, train)
        terms = np.hstack([habits, closures - state["closures_centre"]])
        counts = train[COUNTS].to_numpy()
        line = regress(
            terms,
            train["actual_count"].to_numpy(),
            _pace(counts, np.ones_like(counts), self.half_life),
            self.weights(train),
            np.full(terms.shape[1], self.season_penalty),
            USUAL_DISPERSION,
        )
        state["habits"], state["closures"] = np.split(line[1:], [habits.shape[1]])
        return state | {"signal_scaler": fit_scaler(self._read(state, train).signals)}

    def read(self, state: State, examples: Frame) -> Reading:
        raw = self._read(state, examples)
        return Reading(raw.anchor, raw.pace, scaled(raw.signals, state["signal_scaler"]), raw.past)

    def _read(self, state: State, examples: Frame) -> Reading:
        counts, seasons = examples[COUNTS].to_numpy(), self._seasons(state, examples)
        ahead, behind = seasons[:, 0], seasons[:, 1:]
        own, fast, slow = (_pace(counts, behind, span) for span in (self.half_life, FAST, SLOW))
        signals = examples.reindex(columns=[*CLIMATE, *QUEUES]).to_numpy(float, copy=True)
        queues = slice(len(CLIMATE), None)
        signals[:, queues] = np.log((signals[:, queues] + 1) / ((own * ahead)[:, None] + 1))
        surprises = np.nan_to_num(np.log((counts + 1) / (own[:, None] * behind + 1)))
        return Reading(
            anchor=own * ahead,
            pace=np.log(np.column_stack([fast / own, slow / own, ahead])),
            signals=signals,
            past=np.stack([surprises, np.log(behind)], axis=-1),
        )

    def _seasons(self, state: State, examples: Frame) -> Array:
        """The calendar's factor for the week ahead, then for each week of `COUNTS`."""
        now = week_of(examples["as_of"])[:, None]
        weeks = np.hstack([now + examples[["horizon"]].to_numpy(), now - np.arange(HISTORY)])
        first = weeks.min()
        habits, closures = calendar_terms(_calendar(examples), np.arange(first, weeks.max() + 1))
        habit = ((habits - state["habits_centre"]) * state["habits"]).sum(axis=1)
        closure = ((closures - state["closures_centre"]) * state["closures"]).sum(axis=1)
        logs = habit[weeks - first] * self._habit(state, examples) + closure[weeks - first]
        factors: Array = np.exp(logs)
        return factors

    def _habit(self, state: State, examples: Frame) -> Array:
        """How much of the season holds, [n, 1]."""
        share = examples[["x_spac_share"]].to_numpy()
        held: Array = 1 - self.spac_damping * np.nan_to_num(share, nan=state["spac_share"])
        return held.clip(0)


def _calendar(examples: Frame) -> str | None:
    return examples["calendar"].iloc[0] or None


def _pace(counts: Array, seasons: Array, half_life: float) -> Array:
    """Recent deals for each ordinary week. A lull counts as little time, not as a collapse."""
    deals, time = np.nan_to_num(counts), seasons * ~np.isnan(counts)

    def rate(weights: Array, prior_deals: Array | float, prior_time: float) -> Array:
        seen, spent = (deals * weights).sum(axis=1), (time * weights).sum(axis=1)
        found: Array = (seen + prior_deals) / (spent + prior_time)
        return found

    # Half a week at the long-run pace keeps a drought's forecast above zero.
    return rate(decay(half_life), 0.5 * rate(decay(26), 1, 1), 0.5)
