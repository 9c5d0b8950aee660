"""The settings in `market.yaml`."""

from datetime import date

from ipocast.core.params import Strict


class MarketConfig(Strict):
    name: str
    simulated: bool = False
    calendar: str | None = None
    min_offer_price: float | None = None
    min_offer_value: float | None = None
    exclude: dict[str, list[str]] = {}
    holdout_from: date | None = None
    horizon_days: int = 31
    offerings_through: date | None = None
    features: list[str] = []
