"""Addresses, keys and the clock, from the environment."""

import os
from pathlib import Path
from typing import Self

import pandas as pd
from pydantic import Field, HttpUrl, NaiveDatetime, SecretStr, model_validator

from ipocast.core.params import Strict, validate

PREFIX = "IPOCAST_"
KEYS = ("TIINGO_API_KEY", "FRED_API_KEY")


class Settings(Strict):
    """Each field is read from `IPOCAST_` and its name in capitals; the keys have no prefix."""

    nasdaq_url: HttpUrl = HttpUrl("https://api.nasdaq.com")
    edgar_url: HttpUrl = HttpUrl("https://www.sec.gov")
    fred_url: HttpUrl = HttpUrl("https://fred.stlouisfed.org")
    fred_api_url: HttpUrl = HttpUrl("https://api.stlouisfed.org")
    tiingo_url: HttpUrl = HttpUrl("https://api.tiingo.com")
    yahoo_url: HttpUrl | None = None  # in place of all of yfinance's hosts
    tiingo_api_key: SecretStr | None = None
    fred_api_key: SecretStr | None = None
    tiingo_per_hour: int = Field(default=50, ge=1)
    contact: str | None = None
    cache: Path = Field(default_factory=lambda: Path.home() / ".cache" / "ipocast")
    # For local stand-ins: sets the clock, removes the pauses, and marks the folder simulated.
    simulated_now: NaiveDatetime | None = None

    @model_validator(mode="after")
    def _simulation_stays_local(self) -> Self:
        hosts = {url and url.host for name, url in self if name.endswith("_url")}
        if self.simulated and not hosts <= {"127.0.0.1", "localhost", "[::1]"}:
            raise ValueError(f"{PREFIX}SIMULATED_NOW needs every {PREFIX}*_URL to be on loopback")
        return self

    @property
    def simulated(self) -> bool:
        return self.simulated_now is not None

    def now(self) -> pd.Timestamp:
        """The time in New York."""
        return pd.Timestamp(self.simulated_now or pd.Timestamp.now("America/New_York")).tz_localize(
            None
        )


def read_settings() -> Settings:
    values = {
        field: os.environ.get(
            field.upper() if field.upper() in KEYS else PREFIX + field.upper(), ""
        )
        for field in Settings.model_fields
    }
    given = {field: value.strip() for field, value in values.items() if value.strip()}
    return validate(Settings, given, "environment")
