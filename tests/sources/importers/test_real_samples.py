"""Publishers' own files, which are imported when IPOCAST_MARKETS is set."""

import os
from pathlib import Path

import pytest

from ipocast.market.schemas import AUDIO
from ipocast.sources.importers.lexicon import read_lexicon

SAMPLES = Path(os.environ.get("IPOCAST_MARKETS", "")).parent / "samples"
pytestmark = pytest.mark.skipif("IPOCAST_MARKETS" not in os.environ, reason="needs real samples")


def test_deal_lists_then_prices(run, table):
    assert run("deals", SAMPLES / "listings").stderr.count("Set aside") == 11
    assert len(table("ipos")) == 1388 + 3628
    messages = run("prices", SAMPLES / "prices").stderr
    assert set(table("bars")["ticker"]) == {"ARM", "BYND", "ZKH"}
    assert (messages.count("first day missing"), messages.count("reverse split")) == (2, 1)


def test_weekly_issuers_of_a_quarter(run, table):
    run("edgar", SAMPLES / "edgar/2023QTR4master.gz", "--offerings")
    weeks = table("offerings").resample("W-FRI", on="date")["cik"].nunique()
    assert weeks.tolist() == [9, 6, 8, 7, 8, 5, 14, 6, 8, 9, 6, 7, 3]


def test_every_index(run, table):
    assert run("edgar", SAMPLES / "edgar").stderr.count("Set aside") == 1
    quarters = table("filings")["date"].dt.to_period("Q").astype(str)
    assert {"2016Q3", "2020Q1", "2023Q3", "2023Q4"} <= set(quarters)
    assert "2019Q3" not in set(quarters)


def test_charts_and_audio(run, table):
    assert not run("charts", SAMPLES / "charts").stderr
    assert table("chart").groupby("date").size().tolist() == [200] * 3
    described = table("tracks").dropna(subset="energy")
    assert len(described)
    assert described[list(AUDIO)].notna().all(axis=None)


def test_warriners_norms():
    scores = read_lexicon(SAMPLES / "lexicon/Ratings_Warriner_et_al.csv").scores
    assert len(scores) > 13_900
    assert scores["true"][0] > 0.5 > scores["false"][0]
    assert "null" in scores
