"""What `predict` and `explain` are asked: a model, and a market, a deals file or a price file."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from inspect import Parameter, Signature, signature
from typing import TYPE_CHECKING, Any

from ipocast.cli import options
from ipocast.core.errors import InputError

if TYPE_CHECKING:
    from ipocast.core.workspace import Workspace
    from ipocast.serving.cases import Case
    from ipocast.serving.predictor import Predictor


@dataclass(frozen=True)
class Asked:
    task: options.TaskName
    market: options.MarketFolder = None
    since: options.Since = None
    risk: options.Risk = None
    loss: options.Loss = None
    missed_gain: options.MissedGain = None
    deals: options.Deals = None
    bars: options.Bars = None
    offer_price: options.OfferPrice = None
    listing_date: options.ListingDate = None
    price_scale: options.PriceScale = None
    alias: options.Alias = None
    version: options.Version = None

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

    def model(self, workspace: "Workspace") -> "tuple[Predictor, dict[str, float]]":
        """The registered version, and the investor's options for it."""
        from ipocast.serving.choosing import choose

        predictor = choose(workspace, self.task, self.market, self.alias, self.version)
        given = options.preference(self.risk, self.loss, self.missed_gain)
        return predictor, predictor.options(given)

    def cases(self, workspace: "Workspace", predictor: "Predictor") -> "list[Case]":
        import pandas as pd

        from ipocast.market.deals import read_deals
        from ipocast.market.prices import read_vendor_file, ticker_for
        from ipocast.market.source import current_market
        from ipocast.serving.cases import in_market, in_rows

        folder, task = self.market or current_market(workspace), predictor.bundle.task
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


def asking(command: Callable[..., None]) -> Callable[..., None]:
    """Offer the fields of `Asked` as a command's options. Its first argument collects them."""
    shared, (_, *own) = signature(Asked).parameters, signature(command).parameters.values()

    def run(**given: Any) -> None:
        command(Asked(**{name: given.pop(name) for name in shared}), **given)

    offered = [p.replace(kind=Parameter.KEYWORD_ONLY) for p in (*shared.values(), *own)]
    run.__dict__["__signature__"] = Signature(offered)
    run.__name__, run.__doc__ = command.__name__, command.__doc__
    return run
