import re
from datetime import date

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ipocast.core.errors import InputError
from ipocast.core.params import Folds
from ipocast.evaluation.splits import MIN_TRAIN, cross_validation, newest, walk_forward


def examples(offsets, wait=10):
    as_of = pd.Timestamp("2020-01-01") + pd.to_timedelta(sorted(offsets), unit="D")
    return pd.DataFrame(
        {"as_of": as_of, "dated": as_of, "known_at": as_of + pd.Timedelta(days=wait)}
    )


def span(rows, index):
    return tuple(f"{day:%m-%d}" for day in rows.loc[index, "as_of"].iloc[[0, -1]])


def test_forward_folds_train_on_earlier_blocks_less_the_purge():
    rows = examples(range(180))
    folds = cross_validation(rows, Folds())
    assert [(span(rows, f.train), span(rows, f.valid)) for f in folds] == [
        (("01-01", "01-20"), ("01-31", "02-29")),
        (("01-01", "02-19"), ("03-01", "03-30")),
        (("01-01", "03-20"), ("03-31", "04-29")),
        (("01-01", "04-19"), ("04-30", "05-29")),
        (("01-01", "05-19"), ("05-30", "06-28")),
    ]


def test_blocked_folds_purge_both_sides():
    rows = examples(range(150))
    folds = cross_validation(rows, Folds(scheme="blocked"))
    assert len(folds) == 5
    assert span(rows, folds[2].valid) == ("03-01", "03-30")
    assert list(folds[2].train) == [*range(50), *range(100, 150)]


def test_a_small_sample_gets_fewer_folds():
    folds = cross_validation(examples(range(0, 840, 10), wait=5), Folds())
    assert [len(fold.train) for fold in folds] == [21, 42, 63]


def test_too_few_says_how_many_would_do():
    with pytest.raises(InputError, match=r"25 have a known outcome") as error:
        cross_validation(examples(range(0, 250, 10), wait=5), Folds())
    needed = int(re.search(r"at least (\d+)", str(error.value))[1])
    assert len(cross_validation(examples(range(0, 10 * needed, 10), wait=5), Folds())) == 2


def test_the_holdout_is_walked_in_steps_of_what_was_known():
    rows = examples(range(100))
    steps = walk_forward(rows, rows[newest(rows, date(2020, 3, 1))], weeks=3)
    assert [(span(rows, s.train)[1], span(rows, s.valid)) for s in steps] == [
        ("02-19", ("03-01", "03-21")),
        ("03-11", ("03-22", "04-09")),
    ]
    assert list(rows.index[newest(rows, None)]) == list(range(80, 100))


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.integers(0, 900), min_size=120, max_size=200),
    st.sampled_from(["forward", "blocked"]),
)
def test_no_training_span_touches_its_validation_block(offsets, scheme):
    rows = examples(offsets, wait=30)
    try:
        folds = cross_validation(rows, Folds(scheme=scheme))
    except InputError:
        return
    for fold in folds:
        train, valid = rows.loc[fold.train], rows.loc[fold.valid]
        before, after = (
            train["known_at"] < valid["as_of"].min(),
            train["as_of"] > valid["known_at"].max(),
        )
        assert (before | after if scheme == "blocked" else before).all()
        assert len(train) >= MIN_TRAIN
        assert not rows.drop(fold.valid)["as_of"].isin(valid["as_of"]).any()
