"""Which forecast `ipocast explain` is asked about."""

import pandas as pd
import pytest

from ipocast.cli.reasons import pick
from ipocast.core.errors import InputError

KEYS = ("ticker", "listing_date")
DEALS = pd.DataFrame(
    {"ticker": ["NA", "ARM"] * 6, "listing_date": pd.date_range("2024-01-01", periods=12)}
)


def test_words_narrow_the_choice():
    assert len(pick(DEALS, KEYS, ["na"])) == 6
    assert list(pick(DEALS, KEYS, ["ARM", "2024-01-04"]).index) == [3]


@pytest.mark.parametrize(
    ("rows", "words", "cause"),
    [(12, [], "such as ARM 2024-01-12"), (12, ["X"], "no forecast has X"), (0, [], "nothing is")],
)
def test_none_or_too_many_is_an_error(rows, words, cause):
    with pytest.raises(InputError, match=cause):
        pick(DEALS.head(rows), KEYS, words)
