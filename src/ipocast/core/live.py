"""What a task adds to the protocol in `task.py` once its model is registered and in use."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from ipocast.core.model import Frame

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

    from ipocast.market.config import MarketConfig
    from ipocast.market.market import Market
    from ipocast.training.forecaster import Forecaster
    from ipocast.training.results import Results


@dataclass(frozen=True)
class Field:
    """A column of the raw rows that the registered model takes. Dates are ISO strings."""

    name: str
    # None for whichever the market's own column is.
    kind: Literal["double", "string"] | None
    required: bool = False

    def kind_in(self, rows: Frame) -> str:
        return self.kind or ("double" if rows[self.name].dtype.kind == "f" else "string")


class Live(ABC):
    # The columns that show that an example was trained on.
    identity: ClassVar[tuple[str, ...]]
    # The key that dates what is forecast, and whether it may slip after the forecast is made.
    event: ClassVar[str]
    slips: ClassVar[bool] = False
    # The kind of file that `predict` takes in place of a market, if any.
    takes: ClassVar[Literal["bars", "deals"] | None] = None
    # What the `ctx_*` columns are, for the note on a forecast that lacks them.
    context: ClassVar[str] = "fresh market context"
    # On the desk: the task's place in an IPO's life, its heading, and whether reasons are given.
    stage: ClassVar[int]
    desk: ClassVar[str] = ""
    reasoned: ClassVar[bool] = False
    # What a user may set when forecasting, with the defaults.
    options: ClassVar[Mapping[str, float]] = {}
    # Numeric forecast columns that `further` gives for some examples only.
    occasional: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def fields(self, config: MarketConfig) -> list[Field]:
        """The raw rows that the registered model takes."""

    @abstractmethod
    def rows(self, market: Market, examples: Frame) -> Frame:
        """The raw rows from which the registered model would forecast these examples."""

    @abstractmethod
    def request(self, rows: Frame, config: MarketConfig, source: str) -> Market:
        """Raw rows as a small market of their own."""

    def check(self, options: Mapping[str, float]) -> None:
        """Refuse values of `options` that make no sense."""
        return

    def remarks(self, examples: Frame, today: pd.Timestamp) -> pd.Series | None:
        """What a user should be told beside each forecast, or ""."""
        return None

    def remember(self, results: Results) -> dict[str, Any]:
        """What live forecasts need to know of training and of the holdout, as JSON."""
        return {}

    def advice(
        self, forecaster: Forecaster, model: str, examples: Frame, options: Mapping[str, float]
    ) -> list[str]:
        """What a user should be told beside each forecast by this model under these options."""
        return [""] * len(examples)

    def further(self, forecaster: Forecaster, examples: Frame) -> Frame:
        """Forecast columns that take more questions to the model, and are not scored."""
        return examples[[]]

    def panels(self, examples: Frame, forecasts: Frame) -> list[Callable[[Axes], None]]:
        """Drawings of a few forecasts, for `predict --plot` and `watch`."""
        return []

    def watchlist(self, examples: Frame, forecasts: Frame, today: pd.Timestamp) -> Frame:
        """Those of the forecasts that belong on today's desk, as text under a reader's headings."""
        return forecasts
