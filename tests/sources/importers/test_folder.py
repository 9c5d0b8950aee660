import gzip
from datetime import date

import pandas as pd
import pytest

from ipocast.core.errors import InputError
from ipocast.market.reader import read_market
from ipocast.sources.folder import update_config, update_table


def deals(*rows, extra=()):
    return pd.DataFrame(rows, columns=["ticker", "listing_date", "offer_price", *extra])


A, B, C = ("AAA", "2023-03-01", 10.0), ("NA", "2023-03-02", 1.234), ("=C", "2023-02-01", 7.5)


def test_the_order_of_updates_does_not_matter(tmp_path):
    for rows in (deals(A), deals(B, C), deals(A)):
        update_table(tmp_path / "one", "ipos", rows)
    update_table(tmp_path / "two", "ipos", deals(C, B, A))
    assert (tmp_path / "one/ipos.csv").read_bytes() == (tmp_path / "two/ipos.csv").read_bytes()
    ipos = read_market(tmp_path / "one").tables["ipos"]
    assert ipos["ticker"].tolist() == ["=C", "AAA", "NA"]
    assert ipos["offer_price"].tolist() == [7.5, 10, 1.234]


def test_the_owners_columns_rows_and_dialect_survive(tmp_path):
    file = tmp_path / "ipos.csv"
    file.write_text(
        "My deals\nSymbol;Listing Date;Offer Price;Notes;Company\n"
        "AAA;01.03.2023;9,5;007;Mine\nOWN;25.01.2023;3;a, b;\nBAD;soon;4;keep me;\n"
    )
    update_table(
        tmp_path, "ipos", deals((*A, None, "x1"), (*B, "Bee", None), extra=["company", "id"])
    )
    assert file.read_text() == (
        "My deals\nSymbol;Listing Date;Offer Price;Notes;Company;id\n"
        "OWN;2023-01-25;3;a, b;;\nAAA;2023-03-01;10;007;Mine;x1\nNA;2023-03-02;1,2340;;Bee;\n"
        "BAD;soon;4;keep me;;\n"
    )


def test_kept_columns_only_fill_blanks(tmp_path):
    extra = ["security_type"]
    update_table(tmp_path, "ipos", deals((*A, "fund"), (*B, None), extra=extra))
    update_table(tmp_path, "ipos", deals((*A, "spac"), (*B, "spac"), extra=extra), keep=extra)
    assert read_market(tmp_path).tables["ipos"]["security_type"].tolist() == ["fund", "spac"]


def test_replaced_rows_go_or_take_blanks(tmp_path):
    extra = ["price_scale", "note"]
    update_table(tmp_path, "ipos", deals((*A, 2, "a"), (*B, 3, "b"), (*C, 4, "c"), extra=extra))
    in_march = lambda old: old["listing_date"].dt.month == 3  # noqa: E731
    update_table(tmp_path, "ipos", deals((*A, None), extra=extra[:1]), replace=in_march)
    lines = (tmp_path / "ipos.csv").read_text().splitlines()
    assert lines[1:] == ["'=C,2023-02-01,7.5,4,c", "AAA,2023-03-01,10,,a"]
    update_table(tmp_path, "ipos", pd.DataFrame(), replace=in_march)
    assert (tmp_path / "ipos.csv").read_text().splitlines() == lines[:2]


@pytest.mark.parametrize("name", ["ipos.parquet", "ipos.csv.gz"])
def test_the_file_format_is_kept(tmp_path, name):
    mine = deals((*A, 5), extra=["rating"])
    if name.endswith("parquet"):
        mine.to_parquet(tmp_path / name)
    else:
        (tmp_path / name).write_bytes(gzip.compress(mine.to_csv(index=False).encode()))
    update_table(tmp_path, "ipos", deals((*B, "Bee"), extra=["company"]))
    saved = (pd.read_parquet if name.endswith("parquet") else pd.read_csv)(tmp_path / name)
    assert saved["rating"].iloc[0] == 5
    assert read_market(tmp_path).tables["ipos"]["company"].fillna("").tolist() == ["", "Bee"]


def test_bars_match_with_or_without_their_listing_date(tmp_path):
    (tmp_path / "bars.csv").write_text(
        "ticker,date,open,high,low,close,volume\nA,2023-03-01,1,1,1,1,1\n"
    )
    values = dict.fromkeys(["open", "high", "low", "close", "volume"], 2)
    bar = {"ticker": "A", "listing_date": "2023-03-01", "date": "2023-03-01", **values}
    update_table(tmp_path, "bars", pd.DataFrame([bar]))
    assert (tmp_path / "bars.csv").read_text().splitlines()[1:] == [
        "A,2023-03-01,2,2,2,2,2,2023-03-01"
    ]


@pytest.mark.parametrize(
    ("content", "rows", "cause"),
    [
        (
            "ticker,listing_date,offer_price\nX,2023-01-05,5\n",
            deals(A, ("B", "x", 1)),
            "not a date",
        ),
        ("ticker,listing_date,offer_price\nX,2023-01-05,5,6\n", deals(A), "row 2: 4 cells"),
        ("<html>Too many requests</html>", deals(A), "web page"),
    ],
)
def test_a_refused_update_changes_nothing(tmp_path, content, rows, cause):
    (tmp_path / "ipos.csv").write_text(content)
    with pytest.raises(InputError, match=cause):
        update_table(tmp_path, "ipos", rows)
    assert (tmp_path / "ipos.csv").read_text() == content


def test_a_workbook_is_never_rewritten(tmp_path):
    deals(A).to_excel(tmp_path / "ipos.xlsx", index=False)
    with pytest.raises(InputError, match="save it as CSV"):
        update_table(tmp_path, "ipos", deals(B))


def test_settings_keep_their_comments(tmp_path):
    file = tmp_path / "market.yaml"
    file.write_text("# Mine\nofferings_through: 2020-01-03\nname: x")
    update_config(tmp_path, offerings_through=date(2021, 2, 5), calendar="XNYS")
    assert file.read_text() == "# Mine\nofferings_through: 2021-02-05\nname: x\ncalendar: XNYS\n"
