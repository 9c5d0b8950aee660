"""The settings in `market.yaml`."""

import codecs
import re
from datetime import date
from pathlib import Path

from pydantic import ConfigDict, Field, ValidationInfo, field_validator

from ipocast.core.errors import InputError
from ipocast.core.files import FORMAT, check_format
from ipocast.core.params import Strict, read_yaml, validate
from ipocast.market.calendar import canonical_calendar
from ipocast.market.schemas import NEVER_FEATURES, PROSPECTUS, simplify

CONFIG_FILE = "market.yaml"


class MarketConfig(Strict):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    format: int = FORMAT
    name: str
    simulated: bool = False
    calendar: str | None = None
    min_offer_price: float | None = Field(default=None, ge=0)
    min_offer_value: float | None = Field(default=None, ge=0)
    exclude: dict[str, list[str]] = Field(default_factory=dict)
    holdout_from: date | None = None
    horizon_days: int = Field(default=31, ge=1, le=3660)
    offerings_through: date | None = None
    features: list[str] = Field(default_factory=list)
    # Those of `features` that are public only once a deal is priced. Unset, all are taken to be.
    pricing_only: list[str] | None = None
    # These settle what a file leaves open, such as 03/04/2023 or 1,234.
    day_first: bool | None = None
    decimal_comma: bool | None = None
    encoding: str | None = None

    @field_validator("name")
    @classmethod
    def _safe_name(cls, name: str) -> str:
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", name):
            raise ValueError("use up to 64 letters, digits, - and _, as it names models and files")
        return name

    @field_validator("calendar")
    @classmethod
    def _known_calendar(cls, code: str | None) -> str | None:
        return None if code is None else canonical_calendar(code)

    @field_validator("features")
    @classmethod
    def _known_before_listing(cls, names: list[str]) -> list[str]:
        for name in names:
            if simplify(name) in NEVER_FEATURES:
                raise ValueError(f"{name} cannot be a feature: it can reveal what happened later")
        return list(dict.fromkeys(names))

    @field_validator("pricing_only")
    @classmethod
    def _declared(cls, names: list[str] | None, info: ValidationInfo) -> list[str] | None:
        for name in names or ():
            if name not in info.data.get("features", ()) or name in ("offer_price", *PROSPECTUS):
                raise ValueError(f"{name} is not one of the further columns under features")
        return names

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            return None if name is None else codecs.lookup(name).name
        except LookupError as error:
            raise ValueError(str(error)) from error


def read_config(folder: Path) -> MarketConfig:
    """A folder's settings. The file is optional, and the name defaults to the folder's."""
    file = folder / CONFIG_FILE
    values = read_yaml(file) if file.exists() else {}
    if not isinstance(values, dict):
        raise InputError(f"{file}: expected lines of `key: value`")
    check_format(values.get("format", FORMAT), file)
    name = re.sub(r"[^A-Za-z0-9_-]+", "-", folder.resolve().name).strip("-_")[:64]
    return validate(MarketConfig, {"name": name, **values}, file)
