"""Figures of real markets and vendors' files, which run when IPOCAST_MARKETS is set."""

import os
from pathlib import Path

import pandas as pd
import pytest

from ipocast.market.config import MarketConfig
from ipocast.market.market import Market
from ipocast.market.months import first_months
from ipocast.market.prices import read_vendor_file
from ipocast.market.reader import conform, read_market
from ipocast.market.summary import listing_status

MARKETS = Path(os.environ.get("IPOCAST_MARKETS", ""))
pytestmark = pytest.mark.skipif("IPOCAST_MARKETS" not in os.environ, reason="needs real markets")


@pytest.mark.parametrize(
    ("name", "labelled", "held_out"),
    [
        ("us", 2763, 443),
        ("us-104", 104, 0),
        ("india", 644, 164),
        ("korea", 647, 158),
        ("saudi", 59, 0),
    ],
)
def test_labelled_listings(name, labelled, held_out):
    market = read_market(MARKETS / name)
    status = listing_status(market).query("screened_out == '' and unlabelled == ''")
    assert market.set_aside.empty
    assert len(status) == labelled
    assert (status["listing_date"] >= pd.Timestamp(market.config.holdout_from)).sum() == held_out


def first_month(pattern, listed, offer_price):
    (path,) = (MARKETS.parent / "samples/prices").glob(pattern)
    config = MarketConfig(name="m", calendar="XNYS")
    deal = pd.DataFrame([{"ticker": "T", "listing_date": listed, "offer_price": offer_price}])
    tables = {
        "ipos": conform(deal, "ipos", config, "deal"),
        "bars": read_vendor_file(path, config)[0].rows.assign(ticker="T"),
    }
    return first_months(Market(config, tables))


@pytest.mark.parametrize(
    ("pattern", "listed", "offer_price", "reason"),
    [
        ("*BYND*", "2019-05-02", 25, ""),
        ("*ALAB*", "2024-03-20", 36, ""),
        ("*ZKH*", "2023-12-15", 15.5, ""),
        ("*CAVA*", "2023-06-15", 22, "first day missing"),
        ("*KVYO*", "2023-09-20", 30, "first day missing"),
        ("*EDBL*", "2022-05-05", 5, "likely a later reverse split"),
    ],
)
def test_vendor_samples(pattern, listed, offer_price, reason):
    assert (
        first_month(pattern, listed, offer_price).listings["unlabelled"][0].split(":")[0] == reason
    )


def test_two_vendors_agree():
    one, other = (first_month(pattern, "2023-09-14", 51) for pattern in ("nasdaq*", "stooq*"))
    assert one.listings["days_seen"][0] == 22
    for name in ("open", "high", "low", "close"):
        assert getattr(one, name) == pytest.approx(getattr(other, name), nan_ok=True)
