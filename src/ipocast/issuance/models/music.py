"""The negative-binomial model, learnt from the long history, then corrected by the week's mood."""

from typing import Annotated

import numpy as np
from pydantic import PositiveFloat

from ipocast.core.model import Array, Frame, Span, State
from ipocast.issuance.correction import Correction, factor
from ipocast.issuance.mood import charted, mood_columns
from ipocast.training.scaling import fit_scaler, scaled

LEAST_ROWS = 40


class Music(Correction):
    """Only `mood_penalty` is searched, as its folds may be too short to choose more."""

    # False only in the ablation, where the same weeks correct the model by a constant alone.
    mood: bool = True
    mood_penalty: Annotated[PositiveFloat, Span(10, 3000, log=True)] = 100.0

    def covers(self, examples: Frame) -> Array:
        return charted(examples) | (not self.context)

    def learn(self, train: Frame, seed: int) -> State:
        state, heard = super().learn(train, seed), train[charted(train)]
        if len(heard) < LEAST_ROWS:
            return state
        state["mood_scaler"] = fit_scaler(_moods(heard))
        plain = super().mean(state, heard)
        lines = self.lines(self._inputs(state, heard), plain, heard, self.mood_penalty)
        return state | {"mood_lines": lines}

    def mean(self, state: State, examples: Frame) -> Array:
        plain = super().mean(state, examples)
        if "mood_lines" not in state:
            return plain
        return plain * factor(self._inputs(state, examples), state["mood_lines"], examples)

    def _inputs(self, state: State, examples: Frame) -> Array:
        return scaled(_moods(examples), state["mood_scaler"]) * self.mood


def _moods(examples: Frame) -> Array:
    return np.asarray(examples.reindex(columns=mood_columns(0)), float)


MODEL = Music
