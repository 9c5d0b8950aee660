"""Labels, features and market context, on markets small enough to check by eye."""

import numpy as np
import pandas as pd
import pytest

from ipocast.core.catalog import load_task
from ipocast.core.errors import InputError
from ipocast.core.model import features
from ipocast.market.config import MarketConfig, read_config
from ipocast.market.market import Market
from ipocast.market.reader import conform
from ipocast.underperformance.beliefs import MARGINS
from ipocast.underperformance.earnings import earnings
from ipocast.underperformance.findings import spread
from ipocast.underperformance.labels import BELOW, FIRST_DAY, FROM_OPEN, RETURN
from tests.support import small_market

DAYS = pd.bdate_range("2024-03-04", "2024-04-03")


def task(**params):
    return load_task("underperformance", {"models": {"base_rate": {}}} | params)


def market(settings=None, **tables):
    config = MarketConfig(name="test", **settings or {})
    return Market(config, {n: conform(pd.DataFrame(t), n, config, n) for n, t in tables.items()})


def examples(source, **params):
    return task(**params).examples(source, source).set_index("ticker")


def with_bars(paths, **columns):
    bars = pd.concat(
        pd.DataFrame({"ticker": ticker, "date": DAYS[: len(path)], "volume": 100}).assign(
            **dict.fromkeys(["open", "high", "low", "close"], path)
        )
        for ticker, path in paths.items()
        if path
    )
    ipos = {"ticker": list(paths), "listing_date": "2024-03-04", "offer_price": 10.0}
    return market(ipos=ipos | columns, bars=bars)


PATHS = {
    "FELL": [12.0] * 22 + [9.0],
    "DIP": [11.0, 9.5] + [11.0] * 21,
    "FLAT": [10.0] * 23,
    "GONE": [8.0] * 8,
    "NONE": [],
}


def test_the_two_labels_and_listings_that_have_none():
    last, any_close = (examples(with_bars(PATHS), label=n) for n in ("last_close", "any_close"))
    assert last[BELOW].dropna().to_dict() == {"DIP": 0, "FELL": 1, "FLAT": 0}
    assert any_close[BELOW].dropna().to_dict() == {"DIP": 1, "FELL": 1, "FLAT": 0}
    assert list(last.loc["FELL", [RETURN, FROM_OPEN]]) == pytest.approx([-0.1, -0.25])
    assert list(last.loc["FELL", ["as_of", "known_at"]]) == [pd.Timestamp("2024-03-01"), DAYS[-1]]
    assert last.loc["NONE", "unlabelled"] == "no bars" and "stop" in last.loc["GONE", "unlabelled"]
    assert not last["open"].any()


def test_an_unfinished_month_is_open_and_unlabelled_even_after_a_dip():
    found = examples(with_bars(PATHS).cut("2024-03-20"), label="any_close")
    assert found["open"].all() and found[BELOW].isna().all()


def test_bars_come_first_and_a_stated_return_never_stands_in_for_any_close():
    source = with_bars(PATHS, outcome_return=[0.5, -0.5, -0.5, -0.5, -0.5])
    assert examples(source)[BELOW].dropna().to_dict() == {"DIP": 0, "FELL": 1, "FLAT": 0, "NONE": 1}
    assert np.isnan(examples(source, label="any_close").loc["NONE", BELOW])


STATED = {
    "ticker": ["A", "B", "C", "D"],
    "listing_date": ["2024-01-08", "2024-02-05", "2024-03-04", "2024-03-25"],
    "offer_price": 10.0,
    "first_day_return": [0.1, 0.2, 0.3, None],
    "outcome_return": [-0.01, 0.0, None, None],
    "demand": [5.0, 50.0, 20.0, 99.0],
    "later_high": [1.0, 2.0, 3.0, 4.0],
}


def test_without_bars_the_label_is_the_stated_return():
    found = examples(market({"horizon_days": 20}, ipos=STATED), label="any_close")
    assert found[BELOW].dropna().to_dict() == {"A": 1, "B": 0}
    assert found.loc["A", "known_at"] == pd.Timestamp("2024-01-28")
    assert list(found["open"]) == [False, False, True, True]


def test_a_market_with_no_outcomes_is_skipped():
    bare = {name: STATED[name] for name in ("ticker", "listing_date", "offer_price")}
    assert "outcome_return" in task().needs(market(ipos=bare))


def test_only_declared_columns_are_features():
    source = market({"features": ["demand"]}, ipos=STATED)
    source.tables["ipos"]["later_high"] = STATED["later_high"]
    names = " ".join(features(examples(source)))
    assert "x_demand" in names and "later_high" not in names and "outcome" not in names


@pytest.mark.parametrize("name", ["outcome_return", "First Day Return", "price_scale", "company"])
def test_an_outcome_listed_as_a_feature_is_refused(tmp_path, name):
    (tmp_path / "market.yaml").write_text(f"features: [{name}]")
    with pytest.raises(InputError, match="cannot be a feature"):
        read_config(tmp_path)


def test_a_deal_is_ranked_among_those_that_listed_before_it():
    found = examples(market({"features": ["demand"]}, ipos=STATED))
    assert list(found["ctx_demand against recent deals"]) == pytest.approx([0, 1 / 4, 0, 3 / 6])


def test_a_later_split_and_a_new_name_change_no_feature():
    source = small_market()
    ipos, bars = source.tables["ipos"], source.tables["bars"]
    prices = {name: bars[name] * 8 for name in ("open", "high", "low", "close")}
    tables = {
        "ipos": ipos.assign(price_scale=ipos["price_scale"] * 8, company="Renamed"),
        "bars": bars.assign(**prices, volume=bars["volume"] / 8),
    }
    before, after = examples(source), examples(Market(source.config, source.tables | tables))
    pd.testing.assert_frame_equal(before[features(before)], after[features(after)])


def test_context_is_fresh_only_near_the_end_of_the_data():
    source = small_market()
    dates = [source.through + pd.Timedelta(days=days) for days in (4, 60)]
    rows = pd.DataFrame({"ticker": ["SOON", "LATE"], "listing_date": dates, "offer_price": 12.0})
    request = task().request(rows, source.config, "deals")
    assert list(task().requested(request, source)["has_context"]) == [True, False]
    assert not task().requested(request, None)["has_context"].any()


def test_priced_deals_on_the_calendar_are_open():
    upcoming = pd.DataFrame(
        [
            ("2024-03-20", "NEW", "2024-03-26", 11.0),
            ("2024-03-22", "NEW", "2024-03-27", 12.0),
            ("2024-03-22", "RANGE", "2024-03-27", None),
            ("2024-03-22", "D", "2024-03-25", 10.0),
            ("2024-01-05", "PULLED", "2024-01-10", 10.0),
        ],
        columns=["seen", "ticker", "expected_date", "offer_price"],
    )
    found = examples(market(ipos=STATED, upcoming=upcoming))
    assert list(found.index) == ["A", "B", "C", "D", "NEW"]
    new = found.loc["NEW"]
    assert (new["x_offer_price"], new["listing_date"].day, new["open"]) == (12, 27, True)


def test_earnings_leave_out_the_flagged_deals():
    truth = pd.DataFrame({RETURN: [-0.5, 0.1, 0.7], FROM_OPEN: np.nan, FIRST_DAY: [0, 0.1, 0.0]})
    _, found = earnings(pd.DataFrame(dict.fromkeys(MARGINS, (0.2, -0.1, -0.1))), truth)
    assert found["mean_return_from_offer"] == pytest.approx(0.4)
    assert found["mean_return_from_offer_every_deal"] == pytest.approx(0.1)
    assert found["median_return_from_first_close"] == pytest.approx(0.35)


def test_a_spread_is_a_box_plots():
    from matplotlib.cbook import boxplot_stats

    values = pd.Series([0.1, 0.55, 0.6, 0.6, 0.62, 0.7, 0.72, 0.99, np.nan])
    [box] = boxplot_stats(values.dropna())
    expected = [box[key] for key in ("mean", "med", "iqr", "q1", "q3", "whislo", "whishi")]
    assert list(spread(values).values()) == pytest.approx([*expected, len(box["fliers"])])
