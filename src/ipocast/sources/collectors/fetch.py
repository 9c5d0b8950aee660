"""Building or updating a US market folder."""

from collections.abc import Callable, Collection
from contextlib import ExitStack
from datetime import date
from importlib.util import find_spec
from pathlib import Path

import pandas as pd

from ipocast.core.errors import InputError
from ipocast.market.config import CONFIG_FILE, read_config
from ipocast.market.reader import find_table
from ipocast.market.schemas import TABLES
from ipocast.sources.collectors import tiingo
from ipocast.sources.collectors.bars import collect_bars
from ipocast.sources.collectors.deals import collect_deals
from ipocast.sources.collectors.filings import collect_filings
from ipocast.sources.collectors.fred import collect_macro
from ipocast.sources.collectors.run import CALENDAR, Gap, Run
from ipocast.sources.collectors.settings import PREFIX, Settings
from ipocast.sources.collectors.vendor import Vendor
from ipocast.sources.folder import update_config

EARLIEST = pd.Timestamp("1993-01-01")  # EDGAR's first index


def fetch(
    folder: Path,
    since: date,
    settings: Settings,
    *,
    prices: str = "yahoo",
    offerings: str = "calendar",
    skip: Collection[str] = (),
) -> list[Gap]:
    """Bring the folder up to date from `since`, and return what it still lacks."""
    run = Run(folder, pd.Timestamp(since), settings.now(), settings)
    if not EARLIEST <= run.since <= run.through:
        raise InputError(f"--since must be from {EARLIEST:%Y-%m-%d} to {run.through:%Y-%m-%d}")
    may_ask_edgar = "@" in (settings.contact or "")
    who = f'the SEC asks who you are: set {PREFIX}CONTACT to "Your Name you@example.com"'
    if offerings == "edgar" and (not may_ask_edgar or "filings" in skip):
        raise InputError(f"--offerings edgar needs filings, and for those {who}")

    with ExitStack() as clients:
        vendor = None if "bars" in skip else VENDORS[prices](run, clients)
        _claim(run)
        collect_deals(run, with_offerings=offerings == "calendar")
        if "macro" not in skip:
            collect_macro(run)
        if "filings" not in skip and may_ask_edgar:
            collect_filings(run, with_offerings=offerings == "edgar")
        elif "filings" not in skip:
            run.lacks("filings", "every quarter", who)
        if vendor:
            collect_bars(run, vendor)
    return run.gaps


def _claim(run: Run) -> None:
    """Start a US market's settings, or make sure that the folder holds one."""
    simulated, file = run.settings.simulated, run.folder / CONFIG_FILE
    if not (file.exists() or any(find_table(run.folder, table) for table in TABLES)):
        marks = {"simulated": True} if simulated else {}
        update_config(run.folder, calendar=CALENDAR, min_offer_price=5, **marks)
    config = read_config(run.folder)
    if config.simulated != simulated:
        raise InputError(f"{file}: real and simulated data cannot share a folder")
    if config.calendar != CALENDAR:
        raise InputError(f"{file}: fetch adds US deals, so it needs `calendar: {CALENDAR}`")


def _yahoo(run: Run, clients: ExitStack) -> Vendor:
    if find_spec("yfinance") is None:
        raise InputError("--prices yahoo needs `pip install yfinance`; or use --prices tiingo")
    from ipocast.sources.collectors import yahoo

    return yahoo.Yahoo(clients.enter_context(run.client(yahoo.service(run))), run)


def _tiingo(run: Run, clients: ExitStack) -> Vendor:
    return tiingo.Tiingo(clients.enter_context(run.client(tiingo.service(run))))


VENDORS: dict[str, Callable[[Run, ExitStack], Vendor]] = {"yahoo": _yahoo, "tiingo": _tiingo}
