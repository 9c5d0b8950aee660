import gzip
import io
import zipfile

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ipocast.core.errors import InputError
from ipocast.market.config import MarketConfig
from ipocast.market.export import write_csv
from ipocast.market.prices import read_vendor_file
from ipocast.market.reader import conform, read_market, read_table
from ipocast.market.writer import write_market

HEADER = "ticker,listing_date,offer_price"
CLEAN = f"""{HEADER},company,offer_shares,roe
NA,2023-03-01,12.5,"Crème, Inc.",1500000,0.123
0700,2023-04-17,1250.75,Müller & Söhne,250000,-0.31
TRUE,2023-06-05,8,Third,,
"""
EUROPEAN = """Ticker;Listing Date;Offer Price (EUR);Company;Offer Shares;ROE %
NA;01.03.2023;12,50 €;Crème, Inc.;1.500.000;12,3 %
0700;17.04.2023;1.250,75 €;Müller & Söhne;250.000;-31%
TRUE;05.06.2023;8 €;Third;n/a;-
"""
AMERICAN = """Symbol,listingDate,OFFER_PRICE,Company Name,offer shares,roe
NA,3/1/23,$12.50,"Crème, Inc.","1,500,000",12.3%
="0700",4/17/23,"$1,250.75",Müller & Söhne,"250,000",(31%)
TRUE,6/5/23,USD 8,Third
"""


@pytest.fixture
def read(tmp_path):
    def read(content, table="ipos", **settings):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, table, MarketConfig(name="m", **settings))

    return read


def saved(method):
    frame = pd.read_csv(
        io.StringIO(CLEAN),
        dtype={"ticker": str},
        keep_default_na=False,
        na_values=[""],
        parse_dates=["listing_date"],
    )
    file = io.BytesIO()
    if method == "excel":
        with pd.ExcelWriter(file) as book:
            pd.DataFrame({"notes": ["first"]}).to_excel(book, sheet_name="About")
            frame.assign(ticker=["NA", "0700", True]).to_excel(
                book, index=False, startrow=3, startcol=1
            )
    else:
        frame.set_index("ticker").to_parquet(file)
    return file.getvalue()


def test_a_clean_table(read):
    ipos = read(CLEAN)
    assert ipos["ticker"].tolist() == ["NA", "0700", "TRUE"]
    assert ipos["offer_price"].tolist() == [12.5, 1250.75, 8]
    assert ipos["listing_date"].dt.strftime("%d %b").tolist() == ["01 Mar", "17 Apr", "05 Jun"]
    assert set(map(str, ipos.dtypes)) == {"str", "float64", "datetime64[ns]"}


SPELLINGS = {
    "european": EUROPEAN,
    "american": AMERICAN,
    "windows": EUROPEAN.replace("\n", "\r\n").encode("cp1252"),
    "unicode text": EUROPEAN.replace(";", "\t").encode("utf-16"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "titles and gaps": "Deals, by ticker\n\n" + CLEAN.replace("\n", "\n,,,,,\n\n"),
    "joined files": CLEAN + CLEAN,
    "split accents": CLEAN.replace("è", "e\u0300").replace("12.5", "\uff11\uff12.5"),
    "gzip": gzip.compress(CLEAN.encode()),
    "excel": saved("excel"),
    "parquet": saved("parquet"),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_every_spelling_reads_alike(read, capsys, name):
    pd.testing.assert_frame_equal(read(SPELLINGS[name]), read(CLEAN), check_exact=True)
    assert not capsys.readouterr().err


@pytest.mark.parametrize(
    "spelling",
    [
        "20230304", "2023/3/4", "4 March 2023", "Sat, Mar 4th, 2023", "04-Mar-23", "44989",
        "2023년 3월 4일", "2023-03-04T23:30:00-05:00", "2023-03-04 00:00:00+09:00",
    ],
)  # fmt: skip
def test_dates(read, spelling):
    assert read(f'{HEADER}\nA,"{spelling}",5')["listing_date"][0] == pd.Timestamp("2023-03-04")


@pytest.mark.parametrize(
    ("content", "setting", "column", "if_false", "if_true"),
    [
        (f"{HEADER}\nA,03/04/2023,5", "day_first", "listing_date", "2023-03-04", "2023-04-03"),
        (f'{HEADER}\nA,2023-03-04,"1,234"', "decimal_comma", "offer_price", "1234.0", "1.234"),
        (
            f"{HEADER}\nA,2023-03-04,1.234".replace(",", ";"),
            "decimal_comma",
            "offer_price",
            "1.234",
            "1234.0",
        ),
        (
            f"{HEADER},offer_shares\nA,2023-03-04,5,750.000",
            "decimal_comma",
            "offer_shares",
            "750.0",
            "750000.0",
        ),
    ],
)
def test_what_is_ambiguous_names_its_setting(read, content, setting, column, if_false, if_true):
    with pytest.raises(InputError, match=rf"table.csv, row 2: .*set {setting}"):
        read(content)
    for value, expected in ((False, if_false), (True, if_true)):
        assert read(content, **{setting: value})[column].astype(str)[0] == expected


def test_short_years_are_not_guessed(read):
    rows = "".join(f"\nT{day},23-09-{day}" + ",5" for day in (14, 20, 27))
    with pytest.raises(InputError, match="year may come first"):
        read(HEADER + rows)
    rows = "".join(f"\nT{day},{day}.09.23" + ",5" for day in (14, 20, 27))
    assert read(HEADER + rows)["listing_date"][0] == pd.Timestamp("2023-09-14")


def test_a_series_rhythm_tells_days_from_months(read):
    text = "date,value\n01/02/2023,1\n01/03/2023,2\n01/04/2023,3\n"
    assert read(text, "m2")["date"].dt.month.tolist() == [2, 3, 4]
    assert read(text, "vix")["date"].dt.day.tolist() == [2, 3, 4]


def test_other_code_pages_take_a_setting(read):
    text = f"{HEADER},company\nA,2023-03-04,5,"
    for name, page in (
        ("바다 기술 주식회사", "cp949"),
        ("Łódź", "cp1250"),
        ("Zoë Çâñîô", "cp1252"),
    ):
        assert read(text + name)["company"][0] == name
        assert read((text + name).encode(page), encoding=page)["company"][0] == name
    with pytest.raises(InputError, match="set encoding"):
        read((text + "똠방각하").encode("cp949"))


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("X,2023-02-30,5", "listing_date '2023-02-30' is not a date"),
        ("X,2023-02-03,0", "offer_price '0' is not a number above zero"),
        ("X,2023-02-03,inf", "offer_price 'inf'"),
        ("X,2023-02-03,5%", "offer_price '5%'"),
        ("X,2023-02-03,4-6", "offer_price '4-6'"),
        ("X,2023-02-03,", "offer_price is blank"),
        ("X,2023-02-03,5,Comma, Inc.,1,1\n", "7 cells under 6 headings"),
        ("X,2023-02-03,1", "the row is cut short"),
    ],
)
def test_one_bad_listing_is_set_aside(read, capsys, row, cause):
    row = row if "short" in cause or "cells" in cause else row + "\n"
    assert len(read("Title\n" + CLEAN + "\n" + row)) == 3
    assert f"table.csv, row 7 (X): {cause}" in capsys.readouterr().err


def test_rival_listings_are_both_set_aside(read, capsys):
    assert read(CLEAN + "NA,2023-03-01,13,,,\n")["ticker"].tolist() == ["0700", "TRUE"]
    assert capsys.readouterr().err.count("same listing_date and ticker") == 2


def test_an_offering_with_a_bad_price_still_counts(read, capsys):
    offerings = read("date,cik,offer_price\n2023-01-05,00042,ten\n2023-01-06,43.0,5\n", "offerings")
    assert offerings["cik"].tolist() == ["42", "43"]
    assert "read as blank" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("<!DOCTYPE html><p>Too many requests", "web page"),
        ("ticker,price\nA,5\n", "no column listing_date, offer_price"),
        (f"{HEADER},Offer Price\nA,2023-01-05,5,6\n", "two columns are named offer_price"),
        (f'{HEADER},company\nA,2023-01-05,5,"Open\nB,2023-01-06,5,x\n', "row 2: a quotation mark"),
        (HEADER + "\nA,soon,5" * 9 + "\nB,2023-01-05,5\n", "row 2 .*9 of 10 rows"),
        (f"{HEADER},ROE (%)\nA,2023-01-05,5,0.5\n", "a percentage or a fraction"),
        (gzip.compress(CLEAN.encode())[:-20], "cut short"),
        (SPELLINGS["excel"][:900], "not a readable Excel"),
        (SPELLINGS["parquet"][:900], "damaged"),
        (bytes(range(256)) * 9, "not text|no column"),
    ],
    ids=range(11),
)
def test_a_bad_file_is_an_error(read, content, cause):
    with pytest.raises(InputError, match=rf"table.csv.*({cause})"):
        read(content)


def test_limits_apply_before_unpacking(read, monkeypatch):
    far_cell = io.BytesIO()
    with zipfile.ZipFile(far_cell, "w") as book:
        book.writestr("xl/worksheets/sheet1.xml", '<c r="A1"/><c t="n" r="XFD1048576"/>')
    with pytest.raises(InputError, match="cells in a sheet"):
        read(far_cell.getvalue())
    monkeypatch.setattr("ipocast.market.sheets.content.MAX_BYTES", len(SPELLINGS["excel"]))
    for bomb in (gzip.compress(b"0" * 10**6), SPELLINGS["excel"]):
        with pytest.raises(InputError, match="once unpacked"):
            read(bomb)
    monkeypatch.setattr("ipocast.market.sheets.content.MAX_BYTES", 10**5)
    repeats = io.BytesIO()
    with zipfile.ZipFile(repeats, "w") as book:
        book.writestr("xl/sharedStrings.xml", "<si>" + "x" * 1000)
        book.writestr("xl/worksheets/sheet1.xml", '<c t="s"><v>0</v></c>' * 200)
    for bomb in (repeats.getvalue(), pd.DataFrame({"ticker": ["x" * 1000] * 200}).to_parquet()):
        with pytest.raises(InputError, match="once unpacked"):
            read(bomb)
    for reader in ("delimited", "parquet"):
        monkeypatch.setattr(f"ipocast.market.sheets.{reader}.MAX_ROWS", 2)
    for long in (CLEAN, SPELLINGS["parquet"]):
        with pytest.raises(InputError, match="limit is 2 rows"):
            read(long)


def test_only_declared_columns_are_read(read):
    text = f"{HEADER},Board,stake_pct,sector,later,holdout\nA,2023-01-05,5,SME,74.5%,Banks,1,yes"
    ipos = read(text, features=["board", "stake_pct"], exclude={"sector": ["banks"]})
    assert ipos.iloc[0, 3:].to_dict() == {
        "holdout": True,
        "board": "sme",
        "stake_pct": 74.5,
        "sector": "Banks",
    }


def test_a_frame_is_typed_like_a_file(read):
    config = MarketConfig(name="m")
    frame = pd.read_csv(io.StringIO(CLEAN), dtype=object, keep_default_na=False)
    pd.testing.assert_frame_equal(conform(frame, "ipos", config, "request"), read(CLEAN))
    frame.loc[1, "offer_price"] = -1
    with pytest.raises(InputError, match=r"request, row 2 \(0700\): offer_price"):
        conform(frame, "ipos", config, "request", strict=True)


@pytest.mark.parametrize(
    ("yaml", "cause"),
    [
        ("name: ../up", "name"),
        ("calendar: MOON", "not an exchange_calendars code"),
        ("features: [Outcome Return]", "cannot be a feature"),
        ("features: [price_scale]", "cannot be a feature"),
        ("features: [boardd]", "no column boardd"),
        ("calender: XNYS", "unknown key"),
        ("encoding: morse", "unknown encoding"),
        ("- a list", "key: value"),
    ],
)
def test_bad_settings(tmp_path, yaml, cause):
    (tmp_path / "ipos.csv").write_text(CLEAN, "utf-8")
    (tmp_path / "market.yaml").write_text(yaml)
    with pytest.raises(InputError, match=cause):
        read_market(tmp_path)


def test_a_folder_needs_one_file_for_its_deals(tmp_path):
    with pytest.raises(InputError, match="needs an ipos or an offerings table"):
        read_market(tmp_path)
    for name in ("ipos.csv", "IPOs.xlsx"):
        (tmp_path / name).touch()
    with pytest.raises(InputError, match="keep one"):
        read_market(tmp_path)


def test_a_saved_market_reads_back_equal_wherever_it_came_from(tmp_path):
    for place in ("one", "two"):
        (folder := tmp_path / place / "My Market").mkdir(parents=True)
        (folder / "ipos.csv").write_text(CLEAN + "BAD,never,5\n", "utf-8")
        (folder / "vix.csv").write_text("DATE,VIXCLS\n2023-01-02,.\n2023-01-03,21.5\n")
        market = read_market(folder)
        write_market(market, tmp_path / place / "saved")
    one, two = (
        {p.name: p.read_bytes() for p in (tmp_path / d / "saved").iterdir()} for d in ("one", "two")
    )
    assert one == two
    back = read_market(tmp_path / "one/saved")
    assert (back.config, back.config.name) == (market.config, "My-Market")
    assert back.tables["vix"]["value"].tolist() == [21.5]
    assert back.set_aside[["file", "row", "ticker"]].to_numpy().tolist() == [["ipos.csv", 5, "BAD"]]
    pd.testing.assert_frame_equal(back.tables["ipos"], market.tables["ipos"])
    assert list(read_market(folder, ["vix"]).tables) == ["vix"]


VENDORS = {
    "adjusted": """Date,Open,High,Low,Adj Close,Close,Volume
2023-03-13,2,4,1,2.9,3,1000
2023-03-14,5,7,4,5.8,6,20""",
    "newest first": """Date,Close/Last,Volume,Open,High,Low
03/14/2023,$6,20,$5,$7,$4
03/13/2023,$3,"1,000",$2,$4,$1""",
    "three headers": """Price,Close,High,Low,Open,Volume
Ticker,A,A,A,A,A
Date,,,,,
2023-03-13,3,4,1,2,1000
2023-03-14,6,7,4,5,20""",
    "zones": """Date,Open,High,Low,Close,Volume
2023-03-13 00:00:00+09:00,2,4,1,3,1000
2023-03-14 22:00:00-05:00,5,7,4,6,20""",
    "brackets": """<TICKER>,<DATE>,<OPEN>,<HIGH>,<LOW>,<CLOSE>,<VOL>
A.US,20230313,2,4,1,3,1000
A.US,20230314,5,7,4,6,20""",
}


@pytest.mark.parametrize("vendor", VENDORS)
def test_vendor_files(tmp_path, capsys, vendor):
    (tmp_path / "a.csv").write_text(VENDORS[vendor])
    bars = (
        read_vendor_file(tmp_path / "a.csv", MarketConfig(name="m"))[0].reported().set_index("date")
    )
    assert bars.index.strftime("%F %H").tolist() == ["2023-03-13 00", "2023-03-14 00"]
    assert bars.to_numpy().tolist() == [[2, 4, 1, 3, 1000], [5, 7, 4, 6, 20]]
    assert not capsys.readouterr().err


def test_a_vendor_file_holds_one_ticker(tmp_path):
    (tmp_path / "a.csv").write_text(VENDORS["brackets"].replace("A.US", "B.US", 1))
    with pytest.raises(InputError, match="several tickers"):
        read_vendor_file(tmp_path / "a.csv", MarketConfig(name="m"))


def test_a_folder_of_vendor_files(tmp_path):
    (tmp_path / "ipos.csv").write_text(CLEAN, "utf-8")
    (tmp_path / "bars").mkdir()
    files = {"na.csv": "zones", "daily_TRUE.csv": "adjusted", "export.txt": "brackets"}
    for name, vendor in files.items():
        (tmp_path / "bars" / name).write_text(VENDORS[vendor])
    (tmp_path / "bars/0700.csv").write_text("<html>")
    market = read_market(tmp_path, ["bars"])
    assert market.tables["bars"]["ticker"].unique().tolist() == ["A", "NA", "TRUE"]
    assert market.set_aside["ticker"].tolist() == ["0700"]


def test_formulas_stay_text_and_numbers_stay_numbers():
    out = io.StringIO()
    write_csv(pd.DataFrame({"company": ["=1+1", "@x", "-A", None], "=r": [-1.5, 2, 3, 4]}), out)
    assert out.getvalue() == "company,'=r\n'=1+1,-1.5\n'@x,2.0\n'-A,3.0\n,4.0\n"


@settings(max_examples=40, deadline=None, database=None, derandomize=True)
@given(st.lists(st.text("=+-@'\",;\n1a", min_size=1).filter(lambda s: s == s.strip()), min_size=1))
def test_exported_text_reads_back_unchanged(tmp_path_factory, names):
    path = tmp_path_factory.getbasetemp() / "exported.csv"
    tickers = [f"T{n:03}" for n in range(len(names))]
    deal = {"listing_date": pd.Timestamp("2023-01-05"), "offer_price": 5}
    write_csv(pd.DataFrame({"ticker": tickers, **deal, "company": names}), path)
    assert read_table(path, "ipos", MarketConfig(name="m"))["company"].tolist() == names
