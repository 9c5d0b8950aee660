from datetime import date

import pandas as pd
import pytest

from ipocast.core.errors import InputError
from ipocast.market.config import read_config
from ipocast.market.months import first_months
from ipocast.market.reader import read_market

CALENDAR = """\
dealID,proposedTickerSymbol,companyName,proposedSharePrice,sharesOffered,pricedDate,dealStatus
100001-1,TOOL,Tool Works,16.00,"1,000,000",3/01/2023,Priced
100002-2,SHELU,Shell Acquisition Corp,10.00,"20,000,000",3/14/2023,Priced
100003-3,TWINU,Twin A,10.00,"20,000,000",3/15/2023,Priced
100004-4,TWINU,Twin B,10.00,"30,000,000",3/15/2023,Priced
100005-5,GONE,Gone Inc,12.00,"1,000",3/16/2023,Withdrawn
"""


def test_spacs_are_outside_the_listing_tasks_and_inside_the_counts(run, file, folder):
    run("deals", file("calendar.csv", CALENDAR), "--offerings")
    market = read_market(folder)
    listings = first_months(market).listings
    assert listings["ticker"].tolist() == ["TOOL", "SHELU"]
    assert listings["screened_out"].tolist() == ["", "security_type is spac, not operating"]
    assert listings.loc[0, ["listing_date", "offer_shares"]].tolist() == [
        pd.Timestamp("2023-03-01"),
        1e6,
    ]
    assert market.tables["offerings"]["cik"].tolist() == ["100001", "100002", "100003", "100004"]
    assert (market.config.calendar, market.config.offerings_through) == ("XNYS", date(2023, 3, 15))


def test_a_guess_never_overrules_a_stated_type(run, file, table):
    run("deals", file("calendar.csv", CALENDAR))
    run(
        "deals",
        file("own.csv", "ticker,listing_date,offer_price,security_type\nTOOL,2023-03-01,16,fund\n"),
    )
    run("deals", file("calendar.csv", CALENDAR))
    assert table("ipos")["security_type"].tolist() == ["fund", "spac"]


def test_a_scorecard_with_two_header_rows(run, tmp_path, table):
    header = [
        ["Trade", "", "", "Lead", "Offer", "Opening", "1st Day"],
        ["Date", "Issuer", "Symbol", "Managers", "Price", "Price", "Close"],
    ]
    late = [date(2021, 2, 3), "Yes Co ", True, "Bank", 8, 9, 10]
    early = [date(2020, 4, 6), "Low Co", "low", "Bank", 20, 19, 15]
    rows = [["Year", "Priced"], *header, ["", 2021], late, *header, ["", 2020], early]
    rows = [dict(enumerate(row)) for row in rows]
    pd.DataFrame(rows).to_excel(tmp_path / "scores.xlsx", header=False, index=False)
    assert not run("deals", tmp_path / "scores.xlsx").stderr
    ipos = table("ipos")[["ticker", "company", "offer_price", "first_day_return"]]
    assert ipos.to_numpy().tolist() == [["LOW", "Low Co", 20, -0.25], ["TRUE", "Yes Co", 8, 0.25]]


def test_a_column_mapping_wins_over_a_heading(run, file, table):
    own = file("own.csv", "Code;Day;Offer price;Final\nA;2023-03-01;4;5,5\n")
    mapping = ["--column=ticker=code", "--column=listing_date=Day", "--column=offer_price=Final"]
    run("deals", own, *mapping)
    assert table("ipos")["offer_price"].tolist() == [5.5]
    for wrong, cause in [
        ("roe=Typo", "no column Typo"),
        ("typo=Day", "no column typo"),
        ("x", "OURS="),
    ]:
        with pytest.raises(InputError, match=cause):
            run("deals", own, *mapping, "--column", wrong)


def prices(price=17, start="2023-03-01", days=60):
    dates = pd.bdate_range(start, periods=days)
    rows = (f"{day:%F},{price},{price},{price},{price},{n + 1}\n" for n, day in enumerate(dates))
    return "Date,Open,High,Low,Close,Volume\n" + "".join(rows)


@pytest.fixture
def deals(run, file):
    run("deals", file("calendar.csv", CALENDAR))


def test_prices_join_their_listing_and_bad_files_are_reported(deals, run, file, table):
    files = [
        file("daily_TOOL.csv", prices()),
        file("SHELU.csv", prices(10, "2023-03-15")),
        file("who.csv", prices()),
    ]
    messages = run("prices", *files).stderr
    assert "first day missing: no bar for 2023-03-14" in messages
    assert "WHO is not in ipos" in messages
    bars = table("bars")
    assert set(bars["ticker"]) == {"TOOL"}
    assert bars["date"].max() == pd.Timestamp("2023-04-14")


def test_split_adjusted_prices_need_their_scale(deals, run, file, folder, table):
    run("prices", file("TOOL.csv", prices()))
    with pytest.raises(InputError, match="reverse split"):
        run("prices", file("TOOL.csv", prices(170)))
    with pytest.raises(InputError, match="2 times those already in bars"):
        run("prices", file("TOOL.csv", prices(34)))
    assert set(table("bars")["close"]) == {17}
    run("prices", file("x.csv", prices(170, days=6)), "--ticker=tool", "--price-scale=10")
    assert table("bars")["close"].tolist() == [170] * 6
    assert first_months(read_market(folder)).close[0, 0] == 17 / 16


def index(kind, *filings):
    rows = (
        f"{cik}|Firm {cik}|{form}|{day}|edgar/data/{n}.txt\n"
        for n, (cik, form, day) in enumerate(filings)
    )
    head = f"Description: {kind} Index\n\nCIK|Company Name|Form Type|Date Filed|Filename\n"
    return head + "-" * 40 + "\n" + "".join(rows)


def test_indexes_extend_offerings_without_a_gap(run, file, folder, table):
    quarter = index(
        "Master",
        (1, "424B4", "2022-10-04"),
        (1, "424B4", "2022-10-04"),
        (2, "S-1", "2022-11-01"),
        (3, "10-K", "2022-12-30"),
    )
    run("edgar", file("q4.idx", quarter), "--offerings")
    assert table("filings")["form"].tolist() == ["424B4", "S-1"]
    wednesday = file("wed.idx", index("Daily", (4, "424B4", "20230104"), (5, "EFFECT", "20230103")))
    with pytest.raises(InputError, match="between 2022-12-30 and 2023-01-04"):
        run("edgar", wednesday, "--offerings")
    assert read_config(folder).offerings_through == date(2022, 12, 30)
    run("edgar", wednesday, file("tue.idx", index("Daily", (6, "4", "20230103"))), "--offerings")
    assert table("offerings")["cik"].tolist() == ["1", "4"]
    assert read_config(folder).offerings_through == date(2023, 1, 4)


def test_an_error_page_is_not_an_empty_quarter(run, file, folder):
    with pytest.raises(InputError, match="unknown"):
        run("edgar", file("master.gz", "<html>Request Rate Threshold Exceeded"), "--offerings")
    assert not folder.exists()


def test_two_sources_never_count_one_period(run, file):
    run("deals", file("calendar.csv", CALENDAR), "--offerings")
    with pytest.raises(InputError, match="count twice"):
        run("edgar", file("q1.idx", index("Master", (1, "424B4", "2023-03-31"))), "--offerings")


OLD_CHART = """,,,"A note, above the header",
Position,"Track Name",Artist,Streams,URL
1,One,Ann,900,https://open.spotify.com/track/aaa
2,=Two,Bob,800,https://open.spotify.com/track/bbb
"""
NEW_CHART = '\ufeffrank,uri,artist_names,track_name,streams\n1,spotify:track:bbb,Bob,=Two,"700"\n'


def test_charts_take_their_date_from_their_name(run, file, table):
    first, second = (f"regional-global-daily-2020-01-0{day}.csv" for day in (1, 2))
    run("charts", file(first, OLD_CHART), file(second, OLD_CHART))
    run("charts", file(second, NEW_CHART))
    chart = table("chart").assign(date=lambda rows: rows["date"].dt.day)
    assert chart.to_numpy().tolist() == [[1, 1, "aaa", 900], [1, 2, "bbb", 800], [2, 1, "bbb", 700]]
    assert table("tracks")["title"].tolist() == ["One", "=Two"]


def test_long_charts_with_audio_features(run, file, table):
    text = """Rank;Date;id;Country;Artists;Key;Mode;Loudness
1;29/05/2023;aaa;Global;Ann;C#/Db;Minor;-5176
1;29/05/2023;aaa;Global;Bob;C#/Db;Minor;-5176
2;29/05/2023;bbb;Global;Cy;-1;1;-6.5
1;29/05/2023;ccc;Chile;Di;G;Major;-4
"""
    run("charts", file("long.csv", text))
    assert table("chart")["track_id"].tolist() == ["aaa", "bbb"]
    audio = table("tracks")[["key", "mode", "loudness"]].fillna(99)
    assert audio.to_numpy().tolist() == [[1, 0, -5.176], [99, 1, -6.5]]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("regional-global-weekly-2020-01-02.csv", "not the daily Top 200"),
        ("regional-us-daily-2020-01-02.csv", "--region"),
        ("regional-global-daily-latest.csv", "no single date"),
    ],
)
def test_other_charts_are_refused(run, file, name, cause):
    with pytest.raises(InputError, match=cause):
        run("charts", file(name, NEW_CHART))
