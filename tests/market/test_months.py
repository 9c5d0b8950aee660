import numpy as np
import pandas as pd
import pytest

from ipocast.market.calendar import sessions
from ipocast.market.config import MarketConfig
from ipocast.market.market import Market
from ipocast.market.months import first_months
from ipocast.market.reader import conform

LISTED, HOLIDAY = "2023-06-15", "2023-06-19"  # day 3 is the 20th; 4 July is closed too
PRICES = ["open", "high", "low", "close"]


def month(ticker="A", start=LISTED, end="2023-07-14"):
    days = sessions("XNYS", start, end)
    price = 11 + np.arange(len(days)) / 10
    bar = {"open": price, "high": price + 1, "low": price - 1, "close": price, "volume": 100}
    return pd.DataFrame({"ticker": ticker, "date": days, **bar})


def market(*bars, calendar="XNYS", **deal):
    """Listing A has the given bars. Z, listed later, shows that the data runs on."""
    config = MarketConfig(name="m", calendar=calendar)
    ipos = [
        {"ticker": "Z", "listing_date": "2023-08-01", "offer_price": 10},
        {"ticker": "A", "listing_date": LISTED, "offer_price": 10, **deal},
    ]
    tables = {
        "ipos": pd.DataFrame(ipos),
        "bars": pd.concat([*bars, month("Z", "2023-08-01", "2023-08-03")]),
    }
    return Market(
        config, {name: conform(rows, name, config, name) for name, rows in tables.items()}
    )


def first(*bars, **options):
    return first_months(market(*bars, **options)).listings.iloc[0]


def flat(day, price=10):
    return month(start=LISTED, end=LISTED).assign(
        date=pd.Timestamp(day), volume=0, **dict.fromkeys(PRICES, price)
    )


def test_days_line_up_as_ratios_to_the_scaled_offer():
    bars = month(end="2023-07-20")
    bars.loc[1, ["high", "low"]] = [11.0, 11.05]  # contradicts the open and close of 11.1
    months = first_months(market(bars.drop(7), price_scale=0.5))
    a, z = months.listings.itertuples()
    assert (a.window_end, a.window_days, a.days_seen) == (pd.Timestamp("2023-07-15"), 20, 20)
    assert (a.unusable, a.unlabelled) == ("", "")
    assert (z.days_seen, z.unusable, z.unlabelled) == (3, "", "month unfinished")
    assert months.close[0, :3].tolist() == [2.2, 2.22, 2.24]
    assert (months.high[0, 1], months.low[0, 1]) == (2.22, 2.2)
    assert str(months.dates[0, 2])[:10] == "2023-06-20"
    assert np.flatnonzero(np.isnan(months.open[0])).tolist() == [7, 20, 21, 22]


@pytest.mark.parametrize(
    ("bars", "reason"),
    [
        ([], "no bars"),
        ([month()[1:]], "first day missing: no bar for 2023-06-15"),
        ([flat(LISTED), month()[1:]], "first day missing: no bar for 2023-06-15"),
        ([month(start="2025-01-02", end="2025-02-03")], "likely a reused ticker"),
        ([month(start="2023-06-14")], "traded just before its listing date"),
        ([month().drop(3)], "no bar for 2023-06-21"),
        ([month().drop([3, 4])], "no bar for 2023-06-21"),
        ([month(), month()[2:3].assign(close=12)], "two different bars for 2023-06-20"),
        ([month().replace(11.2, 0)], "missing or unreadable on 2023-06-20"),
        ([month(), flat(HOLIDAY, 12).assign(volume=5)], "closed, 2023-06-19"),
        ([month().assign(open=80)], "reverse split"),
        ([month().assign(open=1.9)], "later split"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unusable_listings_say_why(bars, reason):
    listing = first(*bars)
    assert reason in listing["unusable"]
    assert listing["unlabelled"] == listing["unusable"]


@pytest.mark.parametrize(
    ("bars", "reason"),
    [
        ([month()[:8]], "bars stop on 2023-06-27"),
        ([month()[:-1]], "bars stop on 2023-07-13"),
        ([month().drop([6, 7, 8, 9])], "too many days missing: 4"),
        ([month(), month()[9:10].assign(close=12)], "two different bars for 2023-06-29"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_later_fault_spoils_only_the_label(bars, reason):
    listing = first(*bars)
    assert listing["unusable"] == ""
    assert reason in listing["unlabelled"]


@pytest.mark.parametrize(
    "extra",
    [
        flat("2023-06-14"),
        month()[1:2],
        month()[1:2].assign(date=pd.Timestamp(HOLIDAY)),
        flat(HOLIDAY, 11.1),
        month(start="2019-01-02", end="2019-02-01"),
    ],
    ids=["placeholder", "repeat", "holiday copy", "holiday filler", "the ticker's last owner"],
)
def test_stray_bars_are_dropped(extra):
    months = first_months(market(month(), extra))
    assert months.listings["unlabelled"][0] == ""
    np.testing.assert_array_equal(months.close, first_months(market(month())).close)


def test_equal_bars_on_two_trading_days_are_real():
    months = first_months(market(month().assign(**dict.fromkeys(PRICES, 10))))
    assert months.close[0, :20].tolist() == [1] * 20


def test_an_explicit_scale_accepts_a_large_first_open():
    assert first(month().assign(open=80), price_scale=1)["unusable"] == ""


def test_a_reused_ticker_keeps_its_listings_apart():
    assert first(month().assign(listing_date="2010-01-04"))["unusable"] == "no bars"


def test_without_a_calendar_days_are_counted_by_bars():
    months = first_months(market(month(), calendar=None))
    assert months.listings.loc[0, ["window_days", "days_seen", "unlabelled"]].tolist() == [
        22,
        20,
        "",
    ]
    assert str(months.dates[0, 2])[:10] == "2023-06-20"
    assert "unreadable" in first(month().replace(11.2, -1), calendar=None)["unusable"]
    assert "bars stop" in first(month()[:8], calendar=None)["unlabelled"]
    assert "too many days missing" in first(month()[::5], calendar=None)["unusable"]  # weekly bars


@pytest.mark.parametrize("calendar", ["XNYS", None])
@pytest.mark.parametrize("days", [1, 4, 5, 12])
def test_later_bars_change_nothing_earlier(calendar, days):
    whole = market(month().drop(8), month()[14:15].assign(close=99), calendar=calendar)
    full = first_months(whole)
    cut = first_months(whole.cut(full.dates[0, days - 1]))
    for name in ("dates", *PRICES, "volume"):
        np.testing.assert_array_equal(getattr(cut, name)[0, :days], getattr(full, name)[0, :days])
    listing = cut.listings.iloc[0]
    assert listing["window_days"] == full.listings["window_days"][0]
    assert listing[["days_seen", "unusable", "unlabelled"]].tolist() == [
        days,
        "",
        "month unfinished",
    ]
