"""Daily bars from Yahoo Finance, through yfinance."""

import io
from typing import Any
from urllib.parse import urlsplit

import pandas as pd
import yfinance
from curl_cffi import CurlError
from curl_cffi.requests import Response, Session
from yfinance.data import YfData
from yfinance.exceptions import YFException, YFRateLimitError, YFTickerMissingError

from ipocast.core.errors import InputError
from ipocast.market.schemas import OHLC
from ipocast.sources.collectors.run import Run
from ipocast.sources.collectors.vendor import symbol
from ipocast.sources.http import (
    Client,
    NotFoundError,
    Service,
    ServiceError,
    ThrottledError,
    check_status,
)

_VALUES = [*OHLC, "volume"]


class _Session(Session[Response]):
    """Watches the status of price requests, as yfinance calls any error a delisting."""

    def __init__(self, address: str | None) -> None:
        super().__init__(impersonate="chrome")
        self.address = address
        self.status = 200

    def request(self, method: Any, url: str, *args: Any, **options: Any) -> Response:
        path = urlsplit(url).path
        if self.address:
            url = self.address.rstrip("/") + path
        reply: Response = super().request(method, url, *args, **options)
        if "/finance/chart/" in path:
            self.status = reply.status_code
            if self.status == 404 or self.status >= 500:  # another cookie will not help
                check_status(self.status, reply.content)
        return reply


def service(run: Run) -> Service:
    # yfinance makes up to four requests for a ticker. No limit is published.
    address = str(run.settings.yahoo_url or "yfinance")
    return Service("Yahoo", address, seconds=2, cooldown=300, cache_absence=True)


class Yahoo:
    adjusts = True

    def __init__(self, client: Client, run: Run) -> None:
        self._client = client
        address = run.settings.yahoo_url
        self._session = _Session(str(address) if address else None)
        yfinance.config.debug.hide_exceptions = False
        yfinance.set_tz_cache_location(str(run.settings.cache / "yfinance"))

    def history(
        self, ticker: str, start: pd.Timestamp, end: pd.Timestamp, edition: str
    ) -> pd.DataFrame:
        def ask() -> bytes:
            bars = self._download(symbol(ticker), start)
            return bytes(bars[(bars["date"] <= end) | (bars["split"] != 1)].to_parquet())

        return self._client.obtain([ticker, start, end], ask, _parse, edition)

    def _download(self, name: str, start: pd.Timestamp) -> pd.DataFrame:
        self._session.status = 200
        YfData.cache_get.cache_clear()  # or a retry would be handed the same bad reply
        try:
            # With no end, since a split of this morning is already in the prices.
            frame = yfinance.Ticker(name, session=self._session).history(
                start=f"{start:%Y-%m-%d}", auto_adjust=False, keepna=True
            )
        except YFRateLimitError:
            raise ThrottledError from None
        except YFTickerMissingError:
            if self._session.status != 400:  # which means no prices in those days
                check_status(self._session.status, b"")
            raise NotFoundError("no prices") from None
        except (YFException, CurlError, LookupError, TypeError, AttributeError) as error:
            raise ServiceError(f"no usable reply ({type(error).__name__})") from None
        frame = frame.rename(columns=str.lower)
        if frame.empty:
            raise InputError("an empty reply")
        bars = frame[_VALUES].astype("float64").reset_index(drop=True)
        return bars.assign(
            date=frame.index.tz_localize(None).normalize().as_unit("ns"),
            split=frame["stock splits"].replace(0, 1).fillna(1).to_numpy(float),
        )


def _parse(content: bytes) -> pd.DataFrame:
    return pd.read_parquet(io.BytesIO(content))
