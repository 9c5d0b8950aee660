import exchange_calendars
import pandas as pd
import pytest
from typer.testing import CliRunner

from ipocast.cli.check import app
from ipocast.market.calendar import sessions
from ipocast.market.config import MarketConfig
from ipocast.market.listings import listing_as_of, outcome_known_at, screen
from ipocast.market.reader import read_market

FILES = {
    "market.yaml": "calendar: XNYS\nhorizon_days: 10\nmin_offer_price: 5\n",
    "ipos.csv": """ticker,listing_date,offer_price,first_day_return,outcome_return,outcome_date
OLD,2023-06-01,10,0.1,0.2,
SLOW,2023-06-02,4,0.1,0.2,2023-07-03
NEXT,2023-06-20,10,0.1,0.2,
LATE,2023-06-21,10,,,
BAD,2023-06-21,10,,-20,
""",
    "offerings.csv": "date,cik\n2023-06-16,1\n2023-07-20,2\n",
    "upcoming.csv": "seen,ticker,expected_date\n2023-06-16,X,2023-09-01\n2023-06-17,Y,2023-06-18\n",
    "filings.csv": "date,cik,form\n2023-06-16,1,S-1\n2023-06-17,2,S-1\n",
    "chart.csv": "date,rank,track_id\n2023-06-16,1,a\n2023-06-17,1,b\n",
    "tracks.csv": "track_id,energy\na,0.5\nb,0.6\n",
    "m2.csv": "date,value\n2023-04-01,1\n2023-05-01,2\n",
    "vix.csv": "date,value\n2023-06-16,1\n2023-06-20,2\n",
}


@pytest.fixture
def folder(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    return tmp_path


def days(dates):
    return [f"{day:%m-%d}" for day in dates]


def test_a_cut_keeps_what_was_public(folder):
    market = read_market(folder)
    cut = market.cut("2023-06-16")
    for name in cut.tables.keys() - {"ipos"}:
        pd.testing.assert_frame_equal(cut.tables[name], market.tables[name][:1])
    ipos = cut.tables["ipos"].set_index("ticker")
    assert ipos.index.tolist() == ["OLD", "SLOW", "NEXT"]
    assert ipos["first_day_return"].notna().tolist() == [True, True, False]
    assert ipos["outcome_return"].notna().tolist() == [True, False, False]
    assert ipos["outcome_date"].isna().all()
    assert days([market.through, cut.through]) == ["07-20", "06-16"]
    assert [len(market.cut(day).tables["m2"]) for day in ("2023-06-30", "2023-07-01")] == [1, 2]


def test_a_cut_covers_its_quiet_days_and_no_more(folder):
    market = read_market(folder)
    assert days(market.cut(day).offerings_through for day in ("2023-07-07", "2024")) == [
        "07-07",
        "07-20",
    ]


def test_when_listings_are_forecast_and_settled(folder):
    market = read_market(folder)
    ipos = market.tables["ipos"]
    assert days(listing_as_of(ipos, market.config)) == ["05-31", "06-01", "06-16", "06-20"]
    assert days(outcome_known_at(ipos, market.config)) == ["06-11", "07-03", "06-30", "07-01"]


def test_the_screen():
    ipos = pd.DataFrame(
        [
            ("operating", 5, 100, "Tools"),
            ("spac", 10, 100, "Tools"),
            ("operating", 4.99, 1000, "Tools"),
            ("operating", 5, 99, "Tools"),
            ("operating", 5, None, "Tools"),
            ("operating", 5, 100, "BANKS"),
        ],
        columns=["security_type", "offer_price", "offer_shares", "sector"],
    ).assign(price_scale=100)
    config = MarketConfig(
        name="m", min_offer_price=5, min_offer_value=500, exclude={"sector": ["Banks"]}
    )
    assert screen(ipos, config).tolist() == [
        "",
        "security_type is spac, not operating",
        "offer price below 5",
        "offer value below 500",
        "offer value unknown",
        "sector Banks is excluded",
    ]


@pytest.mark.parametrize("code", ["XNAS", "XLON", "XSAU", "XBOM"])
def test_sessions_agree_with_a_fully_built_calendar(code):
    built = exchange_calendars.get_calendar(code, start="2021-01-04", end="2025-12-30").sessions
    assert sessions(code, "2021-01-04", "2025-12-30").tolist() == built.tolist()


def test_sessions_to_come_and_without_a_calendar():
    assert days(sessions("XNYS", "2040-12-21", "2040-12-26")) == ["12-21", "12-24", "12-26"]
    assert days(sessions(None, "2040-12-21", "2040-12-25")) == ["12-21", "12-24", "12-25"]


def test_check_points_out_likely_mistakes(tmp_path):
    (tmp_path / "ipos.csv").write_text("ticker,listing_date,offer_price\nSHELU,2023-06-01,10\n")
    (tmp_path / "bars.csv").write_text(
        "ticker,date,open,high,low,close,volume\nB,2023-06-01,1,1,1,1,1"
    )
    output = CliRunner().invoke(app, [str(tmp_path)]).stdout
    for note in (
        "a SPAC unit, by its ticker and price",
        "without a calendar",
        "such as B, are not in ipos",
    ):
        assert note in output
    (tmp_path / "market.yaml").write_text("exclude: {ticker: [shelu, typo]}")
    output = CliRunner().invoke(app, [str(tmp_path)]).stdout
    assert (output.count("exclude names"), output.count("ticker typo, which no")) == (1, 1)


def test_check_accounts_for_every_listing(folder):
    result = CliRunner().invoke(app, [str(folder), "--out", str(folder / "status.csv")])
    lines = [" ".join(line.split()) for line in result.stdout.splitlines()]
    assert "ipos 4 1 2023-06-01 2023-06-21" in lines
    assert any(
        line.startswith("ipos.csv, row 6 (BAD): outcome_return is below -1") for line in lines
    )
    assert "2023 4 3 3 2" in lines
    assert "offer price below 5 1 SLOW" in lines
    assert "no bars and no outcome_return 1 LATE" in lines
    assert len(pd.read_csv(folder / "status.csv")) == 4


def test_spac_units_are_screened_out_unless_a_type_is_stated():
    deals = pd.DataFrame(
        {"ticker": ["SHELU", "AB.U", "SHELU", "ROKU"], "offer_price": [10, 10, 12, 10]}
    )
    config = MarketConfig(name="m")
    assert list(screen(deals, config) != "") == [True, True, False, False]
    assert set(screen(deals.assign(security_type="operating"), config)) == {""}
