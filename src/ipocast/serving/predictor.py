"""A version of a model, making the public table. Commands and servers all use this."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import pandas as pd

from ipocast.core.console import say, titled
from ipocast.core.errors import InputError
from ipocast.core.model import Frame, blind
from ipocast.market.config import MarketConfig, read_config
from ipocast.market.market import Market
from ipocast.market.reader import read_market
from ipocast.serving.bundle import Bundle
from ipocast.serving.ledger import Ledger

SCREEN = {"min_offer_price", "min_offer_value", "exclude"}


@dataclass(frozen=True)
class Predictor:
    bundle: Bundle
    version: int
    # Why this version was chosen, such as "the champion".
    standing: str = ""
    # The day that a replay takes for today.
    today: pd.Timestamp | None = None

    @property
    def name(self) -> str:
        return f"{self.bundle.config.name}-{self.bundle.task.title}"

    @property
    def family(self) -> list[Self]:
        """This model, then those of its moments."""
        return [self, *(replace(self, bundle=moment) for moment in self.bundle.moments)]

    @property
    def title(self) -> str:
        name = titled(self.name, self.bundle.config.simulated)
        return f"{name}, version {self.version}, {self.bundle.forecaster.plan.selected}"

    def announce(self) -> None:
        say(f"Model: {self.title}" + f": {self.standing}" * bool(self.standing))

    def check_market(self, folder: Path) -> MarketConfig:
        """The folder's settings, once it is known to be the market that the model learnt."""
        if not folder.is_dir():
            raise InputError(f"{folder}: no such market folder")
        own, config = self.bundle.config, read_config(folder)
        if (config.name, config.simulated) != (own.name, own.simulated):
            raise InputError(
                f"{folder} is the market {titled(config.name, config.simulated)}, and this model "
                f"was trained on {titled(own.name, own.simulated)}: train one on it with "
                f"`ipocast init DIR --market {folder}`"
            )
        return config

    def open(self, folder: Path) -> Market:
        self.check_market(folder)
        return self.screened(read_market(folder, self.bundle.task.tables))

    def screened(self, market: Market) -> Market:
        """The task's tables, under the screen that the model was trained with."""
        tables = {n: table for n, table in market.tables.items() if n in self.bundle.task.tables}
        screen = self.bundle.config.model_dump(include=SCREEN)
        return Market(market.config.model_copy(update=screen), tables, market.set_aside)

    def context(self, folder: Path) -> Market | None:
        """The market to draw context from. A model that uses none is spared reading it."""
        plans = (member.bundle.forecaster.plan for member in self.family)
        self.check_market(folder)
        return self.open(folder) if any(p.selected != p.standalone for p in plans) else None

    def in_sample(self, examples: Frame) -> pd.Series:
        names = pd.MultiIndex.from_frame(examples[list(self.bundle.task.identity)])
        return pd.Series(names.isin(self.bundle.trained), examples.index)

    def options(self, given: Mapping[str, float]) -> dict[str, float]:
        task = self.bundle.task
        if unknown := sorted(set(given) - set(task.options)):
            raise InputError(f"a {task.name} forecast takes no {unknown[0]}")
        task.check(options := {**task.options, **given})
        return options

    def forecast(
        self, examples: Frame, options: Mapping[str, float], ledger: Ledger | None = None
    ) -> Frame:
        """The public table. Forecasts of what is still open also go to the ledger, if given."""
        task, forecaster, options = self.bundle.task, self.bundle.forecaster, self.options(options)
        if examples.empty:
            return self.forecast(self.bundle.examples.tail(1), options).head(0)
        examples = blind(examples)
        beliefs, models = forecaster.served(examples), forecaster.chosen(examples)
        about = {
            "as_of": examples["as_of"],
            "model_version": self.version,
            "in_sample": self.in_sample(examples),
            "model": models + f" ({task.moment})" * bool(task.moment),
            "note": self._notes(examples, models, options),
        }
        parts = (
            examples[task.subject],
            task.forecast(beliefs, examples, options),
            task.further(forecaster, examples),
            pd.DataFrame(about),
        )
        table = pd.concat(parts, axis=1)
        if ledger and (live := examples["open"] & ~table["in_sample"]).any():
            ledger.append(self.name, self.version, table[live], beliefs[live], examples[live])
        return table

    def _notes(self, examples: Frame, models: pd.Series, options: Mapping[str, float]) -> list[str]:
        """Whatever a reader must know before trusting each forecast."""
        task, forecaster = self.bundle.task, self.bundle.forecaster
        excluded = examples["excluded"]
        remarks = task.remarks(examples, self.today or pd.Timestamp.now().normalize())
        alone = models != forecaster.plan.selected
        advice = pd.concat(
            pd.Series(task.advice(forecaster, str(model), rows, options), rows.index)
            for model, rows in examples.groupby(models)
        )
        notes = [
            ["simulated" * self.bundle.config.simulated] * len(examples),
            excluded.mask(excluded != "", "outside the model's screen: " + excluded),
            alone.map({True: f"made without {task.context}", False: ""}),
            *([] if remarks is None else [remarks]),
            advice.loc[examples.index],
        ]
        return ["; ".join(filter(None, parts)) for parts in zip(*notes, strict=True)]
