import numpy as np
import pandas as pd
import pytest

from ipocast.market.calendar import sessions
from ipocast.market.config import MarketConfig
from ipocast.market.market import Market
from ipocast.peak.examples import peak_examples
from ipocast.peak.features import SEQUENCE
from ipocast.peak.findings import day_guesses

DAYS = sessions("XNYS", "2023-03-01", "2023-04-30").as_unit("ns")


def listing(closes, days=30, **ipo):
    """One listing at 10. `closes` maps a trading day to its price, and 0 to all the rest."""
    price = np.array([closes.get(day, closes[0]) for day in range(1, days + 1)], dtype=float)
    bars = pd.DataFrame(dict.fromkeys(["open", "high", "low", "close"], price))
    bars = bars.assign(ticker="A", date=DAYS[:days], volume=100.0)
    ipos = pd.DataFrame([{"ticker": "A", "listing_date": DAYS[0], "offer_price": 10.0, **ipo}])
    config = MarketConfig(name="m", calendar="XNYS")
    return peak_examples(Market(config, {"ipos": ipos, "bars": bars})).iloc[0]


@pytest.mark.parametrize(
    ("closes", "kind", "peak", "day"),
    [
        ({0: 11, 2: 15, 9: 8}, 1, 0.5, 2),
        ({0: 12}, 1, 0.2, 1),  # the peak and the trough on one day
        ({0: 11, 2: 10, 9: 15}, 2, 0.5, 9),  # a trough exactly at the offer price
        ({0: 11, 2: 9, 9: 15, 12: 15}, 3, 0.5, 9),  # the first of two equal highs
        ({0: 9, 7: 10}, 4, 0.0, 7),  # a peak exactly at the offer price
        ({0: 11, 23: 13, 24: 99}, 2, 0.3, 23),  # 31 March is day 23, and the window's last
    ],
)
def test_labels(closes, kind, peak, day):
    row = listing(closes)
    assert (row["actual_path_type"], row["actual_peak_day"]) == (kind, day)
    assert row["actual_peak_pct"] == pytest.approx(peak)
    assert row["actual_new_high"] == (day > 5)
    assert (row["as_of"], row["known_at"]) == (
        pd.Timestamp("2023-03-07"),
        pd.Timestamp("2023-03-31"),
    )


def test_upside_and_drawdown_are_measured_from_day_fives_close():
    row = listing({0: 10, 1: 30, 5: 8, 6: 12, 7: 6})
    assert (row["actual_upside"], row["actual_drawdown"]) == pytest.approx((0.5, -0.25))


def test_an_unfinished_month_is_open_and_never_labelled():
    row = listing({0: 11}, days=12)
    assert (row["open"], row["problem"]) == (True, "")
    assert pd.isna(row["known_at"])
    assert row.filter(like="actual_").isna().all()
    assert listing({0: 11}, days=4)["problem"] == "it has 4 of the 5 days needed"


def test_a_later_split_changes_no_feature_and_no_price_as_offered():
    closes = {0: 11, 2: 14, 3: 9.5, 9: 15}
    plain = listing(closes)
    split = listing({day: 30 * price for day, price in closes.items()}, price_scale=30.0)
    pd.testing.assert_series_equal(plain, split)
    assert split["actual_peak_price"] == pytest.approx(15)


def test_the_papers_input_is_five_by_twelve():
    days = listing({0: 10, 1: 12, 2: 9, 5: 11})[SEQUENCE].to_numpy(float).reshape(5, 12)
    np.testing.assert_allclose(days[:, 3], [0.2, -0.1, 0, 0, 0.1])
    np.testing.assert_allclose(days[:, 5], np.diff(np.log([10, 12, 9, 10, 10, 11])))
    slope = np.polyfit(range(5), days[:, 3], 1)[0]
    np.testing.assert_allclose(days[:, 7:], [[0.8, slope, 1, 0, 0.61 / 0.21]] * 5, atol=1e-12)


def test_the_papers_constant_day_figures():
    days = pd.Series([1] * 15 + [2, 2, 6, 6, 8])
    table = day_guesses(days, pd.Series([22] * 20)).set_index("Guess")
    assert list(table.loc["Always day 2"]) == pytest.approx([0.6600, 1.45], abs=5e-5)
    assert list(table.loc["Always day 3"]) == pytest.approx([0.9021, 2.15], abs=5e-5)
    plain = np.mean([abs(day - guess) for day in days for guess in range(1, 23)])
    assert table.loc["A random day", "MAE in days"] == pytest.approx(plain)
