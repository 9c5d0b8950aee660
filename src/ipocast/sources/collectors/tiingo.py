"""Daily bars from Tiingo, which gives prices as they traded."""

import pandas as pd
from pydantic import BaseModel, Field, TypeAdapter

from ipocast.core.errors import InputError
from ipocast.market.schemas import OHLC
from ipocast.sources.collectors.run import Run
from ipocast.sources.collectors.vendor import symbol
from ipocast.sources.http import Client, NotFoundError, Service


class _Bar(BaseModel):
    date: str
    open: float | None
    high: float | None
    low: float | None
    close: float | None
    volume: float | None
    split: float = Field(alias="splitFactor", gt=0)


def service(run: Run) -> Service:
    if (key := run.settings.tiingo_api_key) is None:
        raise InputError("--prices tiingo needs your own token in TIINGO_API_KEY")
    return Service(
        "Tiingo",
        str(run.settings.tiingo_url),
        calls=run.settings.tiingo_per_hour,
        seconds=3600,
        cooldown=3600,
        cache_absence=True,
        headers={"Authorization": f"Token {key.get_secret_value()}"},
    )


class Tiingo:
    adjusts = False

    def __init__(self, client: Client) -> None:
        self._client = client

    def history(
        self, ticker: str, start: pd.Timestamp, end: pd.Timestamp, edition: str
    ) -> pd.DataFrame:
        path = f"/tiingo/daily/{symbol(ticker)}/prices"
        params = {"startDate": f"{start:%Y-%m-%d}", "endDate": f"{end:%Y-%m-%d}"}
        return self._client.get(path, parse_prices, params=params, edition=edition)


def parse_prices(content: bytes) -> pd.DataFrame:
    rows = TypeAdapter(list[_Bar]).validate_json(content)
    if not rows:
        raise NotFoundError("no prices")
    bars = pd.DataFrame(map(dict, rows)).sort_values("date", ignore_index=True)
    # The date is a trading day, whatever its Z suggests.
    dates = pd.to_datetime(bars.pop("date").str[:10], format="%Y-%m-%d").dt.as_unit("ns")
    bars = bars.astype("float64")
    # A split within the month would otherwise look like a crash or a leap.
    later = (bars["split"][::-1].cumprod()[::-1] / bars["split"]).round(12)
    prices = {name: bars[name] / later for name in OHLC}
    return bars.assign(date=dates, volume=bars["volume"] * later, **prices)
