"""What a command is asked about: a market's examples, a deals file, or a price file."""

import re
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import pandas as pd

from ipocast.core.errors import InputError
from ipocast.market.deals import read_deals
from ipocast.market.prices import read_vendor_file, ticker_for
from ipocast.serving.cases import Case, in_market, in_rows
from ipocast.serving.predictor import Predictor


@dataclass(frozen=True)
class Subject:
    # The folder that --market named, and the workspace's own.
    market: Path | None
    default_market: Path
    since: datetime | None = None
    deals: Path | None = None
    bars: Path | None = None
    offer_price: float | None = None
    listing_date: datetime | None = None
    price_scale: float | None = None

    def __post_init__(self) -> None:
        if sum(given is not None for given in (self.since, self.deals, self.bars)) > 1:
            raise InputError("give only one of --since, --deals and --bars")
        if self.bars and None in (self.offer_price, self.listing_date):
            raise InputError("--bars needs --offer-price and --listing-date")
        if not self.bars and {self.offer_price, self.listing_date, self.price_scale} != {None}:
            raise InputError("--offer-price, --listing-date and --price-scale go with --bars")
        for name, value in (
            ("--offer-price", self.offer_price),
            ("--price-scale", self.price_scale),
        ):
            if value is not None and not 0 < value < float("inf"):
                raise InputError(f"{name} must be above zero")

    def cases(self, predictor: Predictor) -> list[Case]:
        folder, task = self.market or self.default_market, predictor.bundle.task
        file = self.bars or self.deals
        if file is None:
            since = pd.Timestamp(self.since) if self.since else None
            return in_market(predictor, predictor.open(folder), since)
        option = "bars" if self.bars else "deals"
        if option != task.takes:
            raise InputError(f"a {task.name} forecast takes no --{option}")
        # The workspace's market is a bonus for a file: a forecast can do without it.
        at_hand = self.market is not None or folder.is_dir()
        config = predictor.check_market(folder) if at_hand else predictor.bundle.config
        context = predictor.context(folder) if at_hand else None
        if self.deals:
            return in_rows(predictor, read_deals(file, config), str(file), context)
        checked, stated = read_vendor_file(file, config)
        rows = checked.reported().assign(
            ticker=ticker_for(file, stated, re.findall(r"[A-Z][A-Z0-9.-]*", file.stem)),
            listing_date=self.listing_date,
            offer_price=self.offer_price,
            price_scale=self.price_scale or float("nan"),
        )
        return in_rows(predictor, rows, str(file), context)
