import itertools
import json
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest

from ipocast.market.months import first_months
from ipocast.market.reader import read_market
from ipocast.sources.collectors.bars import collect_bars
from ipocast.sources.collectors.fetch import VENDORS
from ipocast.sources.collectors.tiingo import parse_prices
from ipocast.sources.folder import update_table
from tests.sources.collectors.conftest import small_market
from tests.sources.collectors.folders import contents, failures, table
from tests.sources.collectors.services import DAY, PRICES, FakeServices, Reply, as_json

LISTED = pd.Timestamp("2025-09-16")
DAYS = pd.bdate_range(LISTED, periods=25)


@pytest.fixture
def services():
    """One listing, ONE, offered at 12.35. It closes there daily, with a high that rises."""
    market = small_market()
    ipos = market.tables["ipos"].query("security_type == 'operating'")[:1]
    ipos = ipos.assign(ticker="ONE", listing_date=LISTED, offer_price=12.35, price_scale=1.0)
    bars = pd.DataFrame({"ticker": "ONE", "date": DAYS, **dict.fromkeys(PRICES, 12.35)})
    bars = bars.assign(high=13.0 + bars.index, volume=3000.0)
    tables = {**market.tables, "ipos": ipos, "bars": bars}
    with FakeServices(replace(market, tables=tables)) as running:
        yield running


@pytest.fixture
def vendor():
    return "tiingo"


both_vendors = pytest.mark.parametrize("vendor", ["tiingo", "yahoo"])


@pytest.fixture
def fetch(alone, folder, vendor):
    def collect(run):
        with ExitStack() as clients:
            collect_bars(run, VENDORS[vendor](run, clients))

    if vendor == "yahoo":
        pytest.importorskip("yfinance")
    (folder / "ipos.csv").write_text("ticker,listing_date,offer_price\nONE,2025-09-16,12.35\n")
    return partial(alone, collect)


def assert_whole(folder):
    months = first_months(read_market(folder))
    assert list(months.listings["unlabelled"]) == [""]
    assert (months.close == 1).all()  # exactly, or a label would turn on rounding
    np.testing.assert_allclose(months.high[0] * 12.35, 13 + np.arange(23))


@pytest.mark.parametrize(
    ("day", "ratio"), [("2025-11-03", 0.1), ("2025-09-30", 0.1), ("2025-11-03", 5)]
)
@both_vendors
def test_splits_leave_returns_as_they_were(fetch, services, folder, vendor, day, ratio):
    services.splits["ONE"] = pd.Timestamp(day), ratio
    assert fetch() == []
    assert_whole(folder)
    adjusted = vendor == "yahoo" or day < "2025-10"
    assert table(folder, "ipos")["price_scale"].item() == (1 / ratio if adjusted else 1)


@pytest.mark.parametrize("vendor", ["yahoo"])
def test_a_month_that_splits_between_fetches_is_rescaled_and_finished(fetch, services, folder):
    services.splits["ONE"] = pd.Timestamp("2025-09-30"), 0.3
    end, services.now = services.now, pd.Timestamp("2025-09-23 12:00")
    assert fetch() == []
    assert table(folder, "bars")["date"].max() == pd.Timestamp("2025-09-22")  # not midday's bar
    services.now = end
    assert fetch(since="2025-11-01") == []
    months = first_months(read_market(folder))
    assert list(months.listings["unlabelled"]) == [""]
    np.testing.assert_allclose(months.high[0] * 12.35, 13 + np.arange(23))


@pytest.mark.parametrize("writes", range(3))
def test_a_stop_while_rescaling_never_leaves_the_wrong_scale(
    fetch, services, folder, monkeypatch, writes
):
    def stopping(*arguments, **options):
        if next(count) == writes:
            raise KeyboardInterrupt
        update_table(*arguments, **options)

    count = itertools.count()
    services.splits["ONE"] = pd.Timestamp("2025-09-30"), 0.1
    end, services.now = services.now, pd.Timestamp("2025-09-23 23:00")
    fetch()
    services.now = end
    monkeypatch.setattr("ipocast.sources.collectors.bars.update_table", stopping)
    with pytest.raises(KeyboardInterrupt):
        fetch()
    closes = first_months(read_market(folder)).close
    assert ((closes == 1) | np.isnan(closes)).all()
    fetch()
    assert_whole(folder)


def test_a_whole_month_is_never_asked_for_again(fetch, services, tmp_path):
    fetch()
    services.requests.clear()
    fetch(env={"IPOCAST_CACHE": str(tmp_path / "empty")})
    assert services.asked("ONE") == []


@both_vendors
def test_a_delisted_ticker_is_not_a_failure(fetch, services):
    del services.bars["ONE"]
    for _ in range(2):
        (gap,) = fetch()
        assert ("delisted" in gap.why, gap.failed) == (True, False)
    assert len(services.asked("ONE")) == 1


@pytest.mark.parametrize(
    "fault",
    [
        as_json({"chart": {"result": None, "error": {"code": "", "description": "down"}}}, 500),
        as_json({"chart": {"result": None, "error": {"code": "", "description": "who?"}}}, 401),
        Reply(b"Too Many Requests", 429),
        Reply(b"<html>Will be right back</html>"),
        lambda true: Reply(true.body, cut=True),
    ],
)
@both_vendors
def test_a_failure_is_not_a_delisting(fetch, services, folder, tmp_path, fault):
    services.fail("ONE", fault)
    assert failures(fetch()) == {("bars", "ONE")}
    assert "bars.csv" not in contents(folder)
    assert not list(tmp_path.glob("us-cache/*.*"))


@pytest.mark.parametrize("vendor", ["yahoo"])
def test_a_retry_is_not_given_yfinances_copy_of_a_bad_reply(fetch, services, folder):
    services.fail("range=1d", Reply(b"<html></html>"), times=1)
    assert fetch() == []
    assert_whole(folder)


def test_fewer_days_never_replace_more(fetch, services, folder):
    services.now = pd.Timestamp("2025-09-25 23:00")
    fetch()
    before = contents(folder)["bars.csv"]
    services.now += DAY
    services.bars["ONE"] = services.bars["ONE"].drop(3).assign(high=99.0)
    (gap,) = fetch()
    assert "the folder's are kept" in gap.why
    assert contents(folder)["bars.csv"] == before


@pytest.mark.parametrize(
    ("shift", "why"), [(1, "first day missing"), (-1, "traded before"), (40, "reused")]
)
def test_bars_that_start_on_another_day_are_not_day_one(fetch, services, folder, shift, why):
    services.bars["ONE"]["date"] = DAYS.shift(shift)
    (gap,) = fetch()
    assert why in gap.why
    listings = first_months(read_market(folder)).listings
    assert listings["listing_date"].item() == LISTED
    assert listings["unusable"].item()


def test_an_untraded_pricing_day_moves_the_listing_date(fetch, services, folder):
    (folder / "ipos.csv").write_text(
        "ticker,listing_date,offer_price,eps\nONE,2025-09-15,12.35,2\n"
    )
    bars = services.bars["ONE"]
    services.bars["ONE"] = pd.concat([bars[:1].assign(date=LISTED - DAY, volume=0.0), bars])
    assert fetch() == []
    assert_whole(folder)
    ipos = table(folder, "ipos")
    assert (ipos["listing_date"].item(), ipos["eps"].item()) == (LISTED, 2)


@both_vendors
def test_a_tenfold_open_is_believed_only_from_unadjusted_prices(fetch, services, folder, vendor):
    services.bars["ONE"][PRICES] *= 10
    gaps = fetch()
    assert ["unreported split" in gap.why for gap in gaps] == [True] * (vendor == "yahoo")
    assert (table(folder, "bars") is None) == (vendor == "yahoo")


def test_recorded_tiingo_prices(samples):
    content = (samples / "services/tiingo_prices_GOOGL.json").read_bytes()
    bars, recorded = parse_prices(content), json.loads(content)
    assert list(bars["date"].astype(str)) == [row["date"][:10] for row in recorded]
    assert list(bars["close"]) == [row["close"] for row in recorded]


@pytest.mark.parametrize("vendor", ["yahoo"])
def test_recorded_yahoo_chart_gives_unadjusted_closes(fetch, services, folder, samples):
    content = (samples / "services/yahoo_chart_AAPL.json").read_bytes()
    (chart,) = json.loads(content)["chart"]["result"]
    first = pd.Timestamp(chart["timestamp"][0], unit="s").normalize()
    (folder / "ipos.csv").write_text(f"ticker,listing_date,offer_price\nONE,{first.date()},200\n")
    services.fail("chart/ONE", Reply(content))
    fetch(since=first)
    closes = table(folder, "bars")["close"]
    assert first_months(read_market(folder)).listings["unlabelled"].item() == ""
    np.testing.assert_allclose(
        closes, chart["indicators"]["quote"][0]["close"][: len(closes)], 1e-6
    )
