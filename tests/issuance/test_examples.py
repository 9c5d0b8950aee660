import numpy as np
import pandas as pd
import pytest

from ipocast.core.errors import InputError
from ipocast.core.params import Folds
from ipocast.evaluation.splits import cross_validation
from ipocast.issuance.examples import weekly_examples
from ipocast.issuance.panel import panel, panel_names
from ipocast.issuance.signals import scheduled, waiting
from ipocast.issuance.weeks import friday, open_days, week_of
from ipocast.market.config import MarketConfig
from ipocast.market.market import Market
from ipocast.market.reader import conform

CONFIG = MarketConfig(name="test", calendar="XNYS")


def table(name, columns, rows):
    return conform(pd.DataFrame(rows, columns=columns), name, CONFIG, "test", strict=True)


def examples_of(deals, through=None):
    config = CONFIG.model_copy(update={"offerings_through": through})
    market = Market(config, {"offerings": table("offerings", ["date", "cik"], deals)})
    return weekly_examples(market, market)


def rising(weeks):
    """Week n has n deals, from the week ending 2020-01-10."""
    mondays = pd.date_range("2020-01-06", periods=weeks, freq="7D")
    deals = [(day, f"{n}-{i}") for n, day in enumerate(mondays, 1) for i in range(n)]
    return examples_of(deals, mondays[-1] + pd.Timedelta(days=4))


DEALS = [
    ("2024-01-02", "1"),  # the year's first session, so its week is whole
    ("2024-01-05", "1"),  # the same issuer again
    ("2024-01-06", "1"),  # a Saturday opens the next week
    ("2024-01-12", "2"),
    ("2024-01-24", "3"),
    ("2024-01-31", "4"),
    ("2024-02-07", "5"),
]


def test_a_week_counts_distinct_issuers_from_saturday_to_friday():
    first = examples_of(DEALS).iloc[0]
    assert (first["as_of"], first["week_ending"]) == tuple(pd.to_datetime(["20240126", "20240202"]))
    counts = first[[f"x_count_{ago}" for ago in range(5)]].to_numpy(float)
    np.testing.assert_array_equal(counts, [1, 0, 2, 1, np.nan])


def test_a_week_that_is_not_wholly_covered_is_unknown():
    rows = examples_of(DEALS).query("horizon == 1")
    np.testing.assert_array_equal(rows["actual_count"], [1, np.nan])
    assert list(rows["open"]) == [False, True]
    rows = examples_of(DEALS, "2024-02-16").query("horizon == 1")
    np.testing.assert_array_equal(rows["actual_count"], [1, 1, 0, np.nan])
    late_start = examples_of([("2024-01-03", "9"), *DEALS[1:]])
    assert late_start["as_of"].min() == pd.Timestamp("2024-02-02")


def test_too_short_a_history_is_an_error():
    with pytest.raises(InputError, match=r"cover 3 whole weeks.*at least 4"):
        examples_of(DEALS[:5])
    rows = rising(20).dropna(subset="known_at")
    with pytest.raises(InputError, match="too few examples to cross-validate: 16 have"):
        cross_validation(rows, Folds())


def test_the_four_week_sum_is_known_four_weeks_on_and_purged_so():
    rows = rising(60).dropna(subset="known_at")
    row = rows.query("horizon == 4").iloc[0]
    assert (row["x_count_0"], row["actual_aux_total"]) == (4, 5 + 6 + 7 + 8)
    assert row["known_at"] - row["as_of"] == pd.Timedelta(weeks=4)
    for fold in cross_validation(rows, Folds()):
        train, valid = rows.loc[fold.train], rows.loc[fold.valid]
        assert train["primary"].sum() >= 20
        assert set(valid["horizon"]) == {1, 2, 3, 4}
        gap = valid["as_of"].min() - train.query("horizon == 4")["as_of"].max()
        assert gap == pd.Timedelta(weeks=5)


def test_the_panel_holds_the_papers_terms_through_a_53_week_year():
    row = rising(60).set_index("as_of", drop=False).loc["2021-01-08"][:1]
    before, now = pd.DataFrame(panel(row, 2, False)[0], columns=panel_names(False)).to_numpy()
    angle = 2 * np.pi / 52
    expected = [53, 52, 51, 49, 45, 41, 51.5, 49.5, 47.5, np.sin(angle), np.cos(angle)]
    np.testing.assert_allclose(now, expected)
    # 2021-01-01 ends ISO week 53.
    np.testing.assert_allclose(before, [*(np.array(expected[:-2]) - 1), *expected[-2:]])


@pytest.mark.parametrize(
    ("day", "expected"), [("2023-11-24", 4), ("2023-12-01", 5), ("2001-09-14", 5)]
)
def test_a_forecast_knows_holidays_but_not_unforeseen_closures(day, expected):
    week = week_of(pd.Timestamp(day))
    assert friday(week) == pd.Timestamp(day)
    assert open_days("XNYS", week).sum() == expected


WEEKS = week_of(pd.date_range("2024-01-05", periods=6, freq="7D"))


def test_scheduled_deals_are_those_last_seen_as_due_next_week():
    upcoming = table(
        "upcoming",
        ["seen", "ticker", "expected_date"],
        [
            ("2024-01-03", "KEPT", "2024-01-10"),
            ("2024-01-05", "KEPT", "2024-01-11"),
            ("2024-01-03", "SLIPS", "2024-01-10"),
            ("2024-01-05", "SLIPS", "2024-01-17"),
            ("2024-01-08", "LATE", "2024-01-11"),
        ],
    )
    np.testing.assert_array_equal(scheduled(upcoming, WEEKS[:3]), [1, 0, np.nan])


def test_a_registration_waits_until_it_prices_is_withdrawn_or_goes_stale():
    filings = table(
        "filings",
        ["date", "cik", "form"],
        [
            ("2023-06-01", "9", "S-1"),
            ("2024-01-03", "1", "S-1"),
            ("2024-01-04", "2", "S-1"),
            ("2024-01-04", "3", "S-1"),
            ("2024-01-10", "1", "S-1"),
            ("2024-01-11", "2", "RW"),
            ("2024-01-17", "1", "424B4"),
            ("2024-01-24", "8", "424B4"),
        ],
    )
    np.testing.assert_array_equal(waiting(filings, ("S-1",), 3, WEEKS[:5]), [3, 2, 1, 0, np.nan])
