import gzip

import pandas as pd
import pytest

from ipocast.core.errors import InputError
from ipocast.sources.edgar import parse_index
from tests.sources.collectors.services import THROTTLED

FILE = "edgar/data/12/0-0-0.txt"
LAYOUTS = {
    "master": ("CIK|Company Name|Form Type|Date Filed|Filename", "12|{c}|{f}|2021-03-04|{p}"),
    "daily": ("CIK|Company Name|Form Type|Date Filed|File Name", "0012|{c}|{f}|20210304|{p}"),
    "form": ("Form Type   Company Name   CIK", "{f:17}{c:62}12     2021-03-04  {p}   "),
    "company": ("Company Name   Form Type   CIK", "{c:62}{f:12}12     20210304  {p}"),
}


def index(layout="master", end="\n"):
    heading, row = LAYOUTS[layout]
    row = row.format(c="Café  No 1", f="DEF 14A", p=FILE)
    return end.join(["Description: test", " ", heading, "-" * 80, row, ""]).encode("latin-1")


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_reads_alike(layout):
    for content in (index(layout), gzip.compress(index(layout, "\r\n"))):
        assert parse_index(content, "x").to_dict("records") == [
            {
                "date": pd.Timestamp("2021-03-04"),
                "cik": "12",
                "company": "Café  No 1",
                "form": "DEF 14A",
            }
        ]


def test_an_empty_index_has_no_filings():
    assert parse_index(index().partition(b"12|")[0], "x").empty


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (THROTTLED, "rate-limit"),
        (gzip.compress(THROTTLED), "rate-limit"),
        (b"", "no EDGAR index"),
        (index()[:-6], "line 5.*cut short"),
        (gzip.compress(index())[:-10], "cut short"),
        (index().replace(b"03-04", b"13-04"), "not a filing date"),
        (gzip.compress(b" " * 2000), "too large"),
    ],
)
def test_anything_else_is_an_error(content, cause, monkeypatch):
    monkeypatch.setattr("ipocast.market.sheets.content.MAX_BYTES", 1000)
    with pytest.raises(InputError, match=f"^q.gz.*{cause}"):
        parse_index(content, "q.gz")


def test_recorded_indexes_give_a_row_for_each_filing(samples):
    paths = list(samples.glob("*/*.idx"))
    assert len(paths) == 8
    for path in paths:
        content = path.read_bytes()
        assert len(parse_index(content, path.name)) == content.count(b"edgar/data/")
    with pytest.raises(InputError, match="rate-limit"):
        parse_index((samples / "edgar/rate_limited_2019QTR3master.gz").read_bytes(), "x")
