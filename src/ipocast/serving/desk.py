"""Today's desk: each task's open forecasts and live record, and the age of the data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from ipocast.core.catalog import task_type
from ipocast.core.errors import InputError
from ipocast.core.model import Frame
from ipocast.core.workspace import Workspace
from ipocast.market.freshness import ages
from ipocast.market.market import Market
from ipocast.market.reader import read_market
from ipocast.reporting.desk import Desk, Part
from ipocast.reporting.leaderboard import cell
from ipocast.serving.cases import Case, in_market
from ipocast.serving.choosing import choose, registry_for
from ipocast.serving.ledger import Ledger
from ipocast.serving.monitor import Health, examine, line_of
from ipocast.serving.reasons import reasons

REASONS, PERMUTATIONS = 3, 16


@dataclass(frozen=True)
class Watch:
    workspace: Workspace
    folder: Path
    # A past day to replay, or None for today.
    as_of: pd.Timestamp | None
    options: Mapping[str, float]

    @property
    def today(self) -> pd.Timestamp:
        return self.as_of or pd.Timestamp.now().normalize()

    def desk(self) -> Desk:
        market = read_market(self.folder)
        market = market.cut(self.as_of) if self.as_of else market
        parts, healths = [], []
        for task in sorted(self.workspace.params.tasks, key=lambda name: task_type(name).stage):
            try:
                parts.append(self._part(task, market))
                line = line_of(registry_for(self.workspace, task, self.folder))
                healths += examine(line, Ledger(self.workspace.ledger), line[0].screened(market))
            except InputError as error:
                # One task's trouble must not hide the others' forecasts.
                parts.append(Part(task_type(task).desk, fault=str(error)))
        return Desk(
            market.config,
            self.today,
            bool(self.as_of),
            parts,
            _record(healths),
            ages(market, self.today),
        )

    def _part(self, name: str, market: Market) -> Part:
        predictor = replace(choose(self.workspace, name, self.folder), today=self.today)
        predictor.check_market(self.folder)
        task = predictor.bundle.task
        options = {key: value for key, value in self.options.items() if key in task.options}
        # A replay is no live forecast, so it is not logged.
        ledger = None if self.as_of else Ledger(self.workspace.ledger)
        tables, panels = [pd.DataFrame(columns=["order"])], []
        for case in in_market(predictor, predictor.screened(market), None):
            if case.examples.empty:
                continue
            own = case.predictor.bundle.task
            made = case.predictor.forecast(case.examples, options, ledger)
            shown = own.watchlist(case.examples, made, self.today)
            tables.append(_annotated(case, shown, made.loc[shown.index]))
            for dated, rows in case.examples.loc[shown.index].groupby("dated"):
                panels += [(dated, panel) for panel in own.panels(rows, made.loc[rows.index])]
        table = pd.concat(tables).sort_values("order", kind="stable").drop(columns="order")
        # A column that only some cases have may have come after the note.
        table = table[sorted(table, key=lambda name: name == "Note")].fillna("")
        drawn = [panel for _, panel in sorted(panels, key=lambda pair: pair[0])]
        return Part(task.desk, f"{predictor.title}: {predictor.standing}.", table, drawn)


def _annotated(case: Case, shown: Frame, made: Frame) -> Frame:
    task = case.predictor.bundle.task
    if task.reasoned:
        shown = shown.assign(**{"Main reasons": [_why(case, row) for row in shown.index]})
    marks = made["in_sample"].map({True: "in sample; ", False: ""})
    notes = (
        marks + made["note"].str.removeprefix("simulated").str.removeprefix("; ")
    ).str.removesuffix("; ")
    return shown.assign(Note=notes, order=made[task.event])


def _why(case: Case, row: int) -> str:
    table = reasons(case.predictor, case.examples.loc[[row]], PERMUTATIONS)[0].head(REASONS)
    return "; ".join(
        f"{r.input} ({r.effect:+.0%})" for r in table.itertuples() if abs(r.effect) >= 0.005
    )


def _record(healths: Sequence[Health]) -> Frame:
    rows = []
    for health in healths:
        scores = health.scores.head(1).map(cell).to_numpy().ravel()
        rows.append(
            [
                health.predictor.name,
                health.verdict,
                len(health.record.terms),
                health.record.waiting,
                *scores,
            ]
        )
    names = ["Model", "Verdict", "Scored", "Waiting", "Score", "Live", "Baseline", "Holdout"]
    table = pd.DataFrame(rows)
    return table.set_axis(names[: table.shape[1]], axis=1).fillna("")
