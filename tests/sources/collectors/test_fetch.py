import os
import subprocess
import sys

import numpy as np
import pytest
from typer.testing import CliRunner

from ipocast.cli.main import app
from ipocast.core.errors import InputError
from ipocast.market.months import first_months
from ipocast.market.reader import read_market
from ipocast.sources.collectors.settings import read_settings
from tests.sources.collectors.conftest import SINCE, small_market
from tests.sources.collectors.folders import contents
from tests.sources.collectors.services import Reply

EVERYTHING = ("bars", "filings", "macro")
IPOCAST = [sys.executable, "-c", "from ipocast.cli.main import main; main()"]


def test_the_fetched_market_is_the_one_served(run, services, folder, tmp_path):
    assert not any(gap.failed for gap in run(*EVERYTHING))
    market = read_market(folder)
    assert market.set_aside.empty
    got, true = first_months(market), first_months(small_market())
    ours = got.listings.query("screened_out == ''")
    rows = true.listings.reset_index().set_index("ticker").loc[ours["ticker"], "index"]
    assert len(rows) > 10
    for name in ("open", "high", "low", "close"):
        np.testing.assert_allclose(getattr(got, name)[ours.index], getattr(true, name)[rows])

    before = contents(folder)
    services.requests.clear()
    run(*EVERYTHING)
    assert contents(folder) == before
    assert not [a for part in ("2025-08", "QTR3", "tiingo") for a in services.asked(part)]


def test_a_killed_fetch_resumes_to_the_same_folder(run, services, folder, tmp_path):
    run(*EVERYTHING)
    killed = tmp_path / "killed"
    command = [*IPOCAST, "fetch", str(killed), "--since", SINCE, "--prices", "tiingo"]
    env = os.environ | services.env(tmp_path / "killed-cache")

    def kill(reply):
        process.kill()
        return reply

    prices = services.asked("tiingo")
    services.fail(prices[5], kill, times=1)
    services.requests.clear()
    process = subprocess.Popen(command, env=env, stderr=subprocess.DEVNULL)
    assert process.wait() != 0
    assert contents(killed) != contents(folder)

    run(*EVERYTHING, into=killed)
    assert contents(killed) == contents(folder)
    assert len(services.asked("tiingo")) == len(prices) + 1
    report = CliRunner().invoke(app, ["check", str(killed)])
    assert (report.exit_code, "(simulated)" in report.stdout) == (0, True)


def test_it_ends_with_what_is_missing(services, folder, tmp_path):
    services.fail("VIXCLS", Reply(status=500))
    services.bars.clear()
    arguments = ["fetch", str(folder), "--since", SINCE, "--prices", "tiingo", "--skip", "filings"]
    result = CliRunner().invoke(app, arguments, env=services.env(tmp_path / "cache"))
    *_, missing, failed, last = result.stderr.splitlines()
    assert missing.startswith("Missing: bars for Z")
    assert failed == "Failed: vix for VIXCLS: FRED: HTTP 500"
    assert "(simulated) is incomplete" in last
    assert result.exit_code == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"since": "2025-11-15"}, "--since must be"),
        ({"env": {"TIINGO_API_KEY": " "}}, "TIINGO_API_KEY"),
        ({"env": {"IPOCAST_CONTACT": ""}, "offerings": "edgar"}, "IPOCAST_CONTACT"),
        ({"env": {"IPOCAST_TIINGO_PER_HOUR": "0"}}, "tiingo_per_hour"),
    ],
)
def test_bad_options_stop_it_before_any_request(run, services, folder, options, cause):
    with pytest.raises(InputError, match=cause):
        run(*EVERYTHING, **options)
    assert not services.requests
    assert not folder.exists()


@pytest.mark.parametrize(
    ("file", "text", "cause"),
    [
        ("market.yaml", "calendar: XNYS", "real and simulated"),
        ("market.yaml", "{calendar: XKRX, simulated: true}", "calendar: XNYS"),
        ("ipos.csv", "ticker,listing_date,offer_price", "real and simulated"),
    ],
)
def test_another_markets_folder_is_left_alone(run, folder, file, text, cause):
    folder.mkdir()
    (folder / file).write_text(text)
    with pytest.raises(InputError, match=cause):
        run()
    assert contents(folder) == {file: text.encode()}


def test_pauses_cannot_be_removed_for_a_real_service(services, tmp_path, monkeypatch):
    for name, value in (services.env(tmp_path) | {"IPOCAST_YAHOO_URL": ""}).items():
        monkeypatch.setenv(name, value)
    with pytest.raises(InputError, match="loopback"):
        read_settings()
