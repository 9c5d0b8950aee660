import os
from functools import cache
from pathlib import Path

import pandas as pd
import pytest

from ipocast.market.simulate import simulate
from ipocast.sources.collectors.fetch import fetch
from ipocast.sources.collectors.run import Run
from ipocast.sources.collectors.settings import read_settings
from tests.sources.collectors.services import FakeServices

SINCE = "2025-08-01"


@cache
def small_market():
    return simulate(years=1, scale=0.4)


@pytest.fixture
def services():
    with FakeServices(small_market()) as running:
        yield running


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "us"


@pytest.fixture
def settings(services, tmp_path, monkeypatch):
    def settings(env=(), cache="us"):
        for name, value in (services.env(tmp_path / f"{cache}-cache") | dict(env)).items():
            monkeypatch.setenv(name, value)
        return read_settings()

    return settings


@pytest.fixture
def run(settings, folder):
    """Fetch from the local services: the calendar, and the parts named."""

    def run(*parts, since=SINCE, env=(), into=folder, **options):
        skip = {"bars", "filings", "macro"} - set(parts)
        day = pd.Timestamp(since).date()
        return fetch(into, day, settings(env, into.name), prices="tiingo", skip=skip, **options)

    return run


@pytest.fixture
def alone(settings, services, folder):
    """Run one collector, on a market that has no deals unless the test adds them."""
    folder.mkdir()
    (folder / "market.yaml").write_text("calendar: XNYS\n")
    (folder / "ipos.csv").write_text("ticker,listing_date,offer_price\n")

    def alone(collect, since=SINCE, env=(), **options):
        run = Run(folder, pd.Timestamp(since), services.now, settings(env))
        collect(run, **options)
        return run.gaps

    return alone


@pytest.fixture
def samples():
    if "IPOCAST_MARKETS" not in os.environ:
        pytest.skip("IPOCAST_MARKETS is not set")
    return Path(os.environ["IPOCAST_MARKETS"]).parent / "samples"
