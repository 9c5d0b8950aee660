"""The issuance task, as the pipeline sees it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from datetime import date, timedelta
from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from ipocast.core.errors import InputError
from ipocast.core.live import Field
from ipocast.core.model import Frame, columns
from ipocast.core.task import Task
from ipocast.issuance import counts, scores, signals
from ipocast.issuance.examples import COUNTS, HISTORY, weekly_examples
from ipocast.issuance.mood import PREFIX
from ipocast.issuance.params import IssuanceParams
from ipocast.issuance.rules import moving_average
from ipocast.market.config import MarketConfig
from ipocast.market.market import Market
from ipocast.market.reader import conform

if TYPE_CHECKING:
    from matplotlib.axes import Axes


THROUGH = "offerings_through"
# With fewer out-of-sample rows than half a year's, a model keeps its own dispersion.
LEAST_ERRORS = 100


class Issuance(Task[IssuanceParams]):
    name = "issuance"
    question = "Each Friday: how many IPOs will price next week?"
    params_type = IssuanceParams
    tables = ("offerings", "upcoming", "filings", "chart", "tracks", "index", "vix")
    keys = identity = ("week_ending", "horizon")
    event = "week_ending"
    unit = "weeks"
    metrics = scores.METRICS
    explained = counts.MEAN
    stage = 1
    desk = "The next four weeks' IPOs"
    limits = (
        "A count is of distinct issuers in the offerings table, SPACs and funds included.",
        "The forecast follows the recent pace, so it is late to a sudden boom or halt.",
        "Counts are whole numbers, so a range that includes both ends holds more than its name.",
    )

    def needs(self, market: Market) -> str | None:
        return None if "offerings" in market.tables else "the offerings table"

    def examples(self, market: Market, context: Market | None) -> Frame:
        return weekly_examples(market, context)

    def current(self, market: Market) -> Frame:
        return self.requested(market, market)

    def requested(self, request: Market, context: Market | None) -> Frame:
        return weekly_examples(request, context, only_open=True)

    def fields(self, config: MarketConfig) -> list[Field]:
        required = [Field(name, "string", True) for name in ("date", "cik")]
        return [*required, Field("offer_price", "double"), Field(THROUGH, "string")]

    def rows(self, market: Market, examples: Frame) -> Frame:
        offerings, as_of = market.tables["offerings"], examples["as_of"].max()
        edges = [as_of - pd.Timedelta(weeks=HISTORY), as_of]
        start, stop = offerings["date"].searchsorted(edges, "right")
        # One earlier deal shows that the first weeks are covered, even if they are empty.
        return offerings.iloc[max(start - 1, 0) : stop].assign(**{THROUGH: as_of})

    def request(self, rows: Frame, config: MarketConfig, source: str) -> Market:
        # A row set aside would miscount its week.
        deals = rows.drop(columns=THROUGH, errors="ignore")
        offerings = conform(deals, "offerings", config, source, strict=True)
        # The request says what it covers. The day on which the model's own data ended is no guide.
        covered = config.model_copy(update={THROUGH: _stated_end(rows, source)})
        return Market(covered, {"offerings": offerings})

    def calibrate(self, beliefs: Frame, examples: Frame, correct: bool) -> dict[str, Any]:
        if not correct or len(beliefs) < LEAST_ERRORS:
            return {}
        return {"dispersions": counts.fit_dispersions(beliefs[counts.MEAN].to_numpy(), examples)}

    def adjust(self, beliefs: Frame, examples: Frame, calibration: Mapping[str, Any]) -> Frame:
        if not calibration:
            return beliefs
        return counts.believe(beliefs[counts.MEAN].to_numpy(), calibration, examples)

    def forecast(self, beliefs: Frame, examples: Frame, options: Mapping[str, float]) -> Frame:
        return counts.forecast(beliefs)

    def reference(self, train: Frame, valid: Frame) -> Frame:
        return pd.DataFrame({"ref_count": moving_average(valid, 4)}, valid.index)

    def terms(self, beliefs: Frame, truth: Frame) -> Frame:
        return scores.terms(beliefs, truth)

    def remarks(self, examples: Frame, today: pd.Timestamp) -> pd.Series:
        as_of = examples["as_of"]
        stale = examples["open"] & (as_of < today - pd.Timedelta(weeks=1))
        text = "stale market: its last whole week ended %Y-%m-%d, so next week is already past"
        return as_of.dt.strftime(text).where(stale, "")

    def panels(self, examples: Frame, forecasts: Frame) -> list[Callable[[Axes], None]]:
        from ipocast.issuance.outlook import draw_outlook

        fridays = (rows for _, rows in examples.groupby("as_of"))
        return [partial(draw_outlook, rows, forecasts.loc[rows.index]) for rows in fridays]

    def watchlist(self, examples: Frame, forecasts: Frame, today: pd.Timestamp) -> Frame:
        low, lower, _, upper, high = (forecasts[name].astype("str") for name in counts.QUANTILES)
        shown = {
            "Week ending": forecasts["week_ending"].astype("str"),
            "Expected": forecasts[counts.MEAN].map("{:.1f}".format),
            "50% range": lower + " to " + upper,
            "80% range": low + " to " + high,
        }
        return pd.DataFrame(shown)

    def inputs(self, examples: Frame) -> dict[str, list[str]]:
        inputs = {
            "the calendar": ["x_trading_days", "as_of"],
            "this week's count": COUNTS[:1],
            "counts 1 to 3 weeks ago": COUNTS[1:4],
            "counts 4 to 12 weeks ago": COUNTS[4:13],
            "earlier counts": COUNTS[13:],
            "share of SPACs": ["x_spac_share"],
            "trend of the index": [signals.TREND, signals.EARLIER_TREND],
            "VIX against its usual level": [signals.FEAR],
            "deals scheduled for next week": [signals.SCHEDULED],
            "pending registrations": [signals.AMENDED, signals.PENDING],
            # Valence goes first, as the figure takes its colour from the first column.
            "mood of music": sorted(columns(examples, PREFIX), key=lambda n: "_valence" not in n),
        }
        return {name: group for name, group in inputs.items() if group and group[0] in examples}


def _stated_end(rows: Frame, source: str) -> date | None:
    if not len(stated := rows[THROUGH].dropna().unique() if THROUGH in rows else []):
        return None
    day = pd.to_datetime(str(stated[0]), format="ISO8601", errors="coerce")
    # Weeks still to come would count as empty. A day's grace allows for time zones.
    if len(stated) > 1 or pd.isna(day) or day.date() > date.today() + timedelta(days=1):
        raise InputError(f"{source}: {THROUGH} must be one date, today or earlier, as YYYY-MM-DD")
    end: date = day.date()
    return end


TASK = Issuance
