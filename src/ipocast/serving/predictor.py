"""Forecasts from a market folder or from raw rows. The command and the server both use this."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from ipocast.core.console import say, titled
from ipocast.core.errors import InputError
from ipocast.core.model import Frame, blind
from ipocast.market.config import MarketConfig, read_config
from ipocast.market.market import Market
from ipocast.market.reader import read_market
from ipocast.market.rows import report_set_aside
from ipocast.serving.bundle import Bundle
from ipocast.serving.ledger import Ledger

SCREEN = {"min_offer_price", "min_offer_value", "exclude"}
SHOWN = 10


@dataclass(frozen=True)
class Predictor:
    bundle: Bundle
    version: int
    # Why this version was chosen, such as "the champion".
    standing: str = ""

    @property
    def name(self) -> str:
        return f"{self.bundle.config.name}-{self.bundle.task.name}"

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
        """A market folder, under the screen that the model was trained with."""
        self.check_market(folder)
        market = read_market(folder, self.bundle.task.tables)
        screen = self.bundle.config.model_dump(include=SCREEN)
        return replace(market, config=market.config.model_copy(update=screen))

    def context(self, folder: Path) -> Market | None:
        """The market to draw context from. A model that uses none is spared reading it."""
        plan = self.bundle.forecaster.plan
        self.check_market(folder)
        return None if plan.selected == plan.standalone else self.open(folder)

    def in_market(self, market: Market, since: pd.Timestamp | None) -> Frame:
        """The examples that are still open, or all of them from a date."""
        task = self.bundle.task
        if needs := task.needs(market):
            raise InputError(f"{market.config.name}: a {task.name} forecast needs {needs}")
        report_set_aside(market.set_aside)
        examples = task.examples(market, market)
        examples = examples[examples["open"] if since is None else examples[task.event] >= since]
        if outside := int((examples["excluded"] != "").sum()):
            say(f"Left out: {outside:,} outside the model's screen")
        return self._usable(examples[examples["excluded"] == ""])

    def in_rows(self, rows: Frame, source: str, context: Market | None) -> Frame:
        """The examples that raw rows describe. It is an error if none can be forecast."""
        task, config = self.bundle.task, context.config if context else self.bundle.config
        if rows.empty:
            raise InputError(f"{source}: no rows to forecast")
        examples = task.requested(task.request(rows, config, source), context)
        if examples.empty or (examples["problem"] != "").all():
            raise InputError(f"{source}: {[*self._problems(examples), 'nothing to forecast'][0]}")
        return self._usable(examples)

    def _problems(self, examples: Frame) -> list[str]:
        faulty = examples[examples["problem"] != ""]
        names = faulty[list(self.bundle.task.keys)].astype("str").to_numpy()
        return [
            f"{' '.join(n)}: {cause}" for n, cause in zip(names, faulty["problem"], strict=True)
        ]

    def _usable(self, examples: Frame) -> Frame:
        problems = self._problems(examples)
        for problem in problems[:SHOWN]:
            say(f"Set aside: {problem}")
        if len(problems) > SHOWN:
            say(f"Set aside: {len(problems) - SHOWN:,} more; `ipocast check` lists the causes")
        return examples[examples["problem"] == ""].reset_index(drop=True)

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
            "model": models,
            "note": self._notes(examples, models, options),
        }
        parts = (
            examples[list(task.keys)],
            task.forecast(beliefs, examples, options),
            pd.DataFrame(about),
        )
        table = pd.concat(parts, axis=1)
        if ledger and (live := examples["open"] & ~table["in_sample"]).any():
            ledger.append(self.name, self.version, table[live], beliefs[live], examples[live])
        return table

    def _notes(self, examples: Frame, models: pd.Series, options: Mapping[str, float]) -> list[str]:
        """Whatever a reader must know before trusting each forecast."""
        task, forecaster = self.bundle.task, self.bundle.forecaster
        excluded, remarks = examples["excluded"], task.remarks(examples)
        alone = models != forecaster.plan.selected
        notes = [
            ["simulated" * self.bundle.config.simulated] * len(examples),
            excluded.mask(excluded != "", "outside the model's screen: " + excluded),
            alone.map({True: f"made without {task.context}", False: ""}),
            *([] if remarks is None else [remarks]),
            models.map({m: task.advice(forecaster, m, options) for m in models.unique()}),
        ]
        return ["; ".join(filter(None, parts)) for parts in zip(*notes, strict=True)]
