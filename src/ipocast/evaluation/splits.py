"""Chronological splits. Examples are in order of `as_of`, and folds hold their index labels."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from ipocast.core.errors import InputError
from ipocast.core.model import Array, Frame
from ipocast.core.params import Folds

MIN_TRAIN = 20
HOLDOUT_SHARE = 0.2


@dataclass(frozen=True)
class Fold:
    train: Array
    valid: Array


def newest(examples: Frame, start: date | None) -> pd.Series:
    """Mark the holdout: everything dated from `start`, or else the newest fifth."""
    dated = examples["dated"]
    if start is None and len(dated):
        start = dated.sort_values().iloc[int(len(dated) * (1 - HOLDOUT_SHARE))]
    return dated >= pd.Timestamp(start)


def purged(examples: Frame, valid: Frame, *, later: bool = False) -> Fold:
    """Train on what is settled before `valid` opens and, if `later`, on what opens after it."""
    clear = examples["known_at"] < valid["as_of"].min()
    if later:
        clear |= examples["as_of"] > valid["known_at"].max()
    return Fold(examples.index[clear].to_numpy(), valid.index.to_numpy())


def cross_validation(examples: Frame, folds: Folds, covered: Array | None = None) -> list[Fold]:
    """Purged folds over contiguous blocks of the `covered` rows; fewer if the sample is small."""
    usable = examples if covered is None else examples[covered]
    forward = folds.scheme == "forward"
    if "primary" in examples:
        # Only primary rows count toward a fold's size. The others follow their date.
        leading = usable[usable["primary"]].drop(columns="primary")
        dates = (leading.loc[fold.valid, "as_of"] for fold in cross_validation(leading, folds))
        return [purged(examples, usable[usable["as_of"].isin(d)], later=not forward) for d in dates]
    for wanted in range(folds.count, 1, -1):
        # Rows of one date stay together: each goes where the first of them falls.
        place = usable["as_of"].rank(method="min").to_numpy() - 1
        block = place * (wanted + forward) // max(len(usable), 1)
        made = [
            purged(examples, usable[block == number], later=not forward)
            for number in np.unique(block)[int(forward) :]
        ]
        if len(made) > 1 and all(usable.index.isin(f.train).sum() >= MIN_TRAIN for f in made):
            return made
    # Short of equal blocks, give the first one just enough and halve the rest.
    if forward and len(usable) >= MIN_TRAIN:
        rest = usable[usable["as_of"] > usable["known_at"].sort_values().iloc[MIN_TRAIN - 1]]
        early = rest["as_of"] < rest["as_of"].quantile(0.5, interpolation="higher")
        if min(early.sum(), (~early).sum()) >= MIN_TRAIN // 4:
            return [purged(examples, rest[early]), purged(examples, rest[~early])]
    raise InputError(_too_few(usable, forward))


def _too_few(usable: Frame, forward: bool) -> str:
    overlapping = 0
    if len(usable):
        edge = usable.iloc[min(MIN_TRAIN, len(usable)) - 1]
        overlapping = int(usable["as_of"].between(edge["as_of"], edge["known_at"]).sum()) - 1
    least = MIN_TRAIN + MIN_TRAIN // 2 if forward else 2 * MIN_TRAIN
    needed = max(least + overlapping * (1 if forward else 2), len(usable) + 1)
    return (
        f"too few examples to cross-validate: {len(usable)} have a known outcome before the "
        f"holdout, and at least {needed} are needed, so that two folds each train on "
        f"{MIN_TRAIN} whose outcomes were known in time"
    )


def walk_forward(examples: Frame, holdout: Frame, weeks: int) -> list[Fold]:
    """A refit every `weeks` weeks through the holdout, each on all that was known by then."""
    step = (holdout["as_of"] - holdout["as_of"].min()).dt.days // (7 * weeks)
    return [purged(examples, valid) for _, valid in holdout.groupby(step)]
