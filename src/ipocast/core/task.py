"""The protocol through which a forecasting task plugs into the pipeline."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Literal, TypeVar

from ipocast.core.catalog import PACKAGE, task_type
from ipocast.core.errors import InputError
from ipocast.core.metric import Metric
from ipocast.core.model import Frame, Model, features
from ipocast.core.params import TaskParams, validate

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

    from ipocast.market.config import MarketConfig
    from ipocast.market.market import Market
    from ipocast.reporting.findings import Findings
    from ipocast.training.explaining import Attribution, Attributions
    from ipocast.training.forecaster import Forecaster
    from ipocast.training.results import Results

P = TypeVar("P", bound=TaskParams)


@dataclass(frozen=True)
class Field:
    """A column of the raw rows that the registered model takes. Dates are ISO strings."""

    name: str
    # None for whichever the market's own column is.
    kind: Literal["double", "string"] | None
    required: bool = False

    def kind_in(self, rows: Frame) -> str:
        return self.kind or ("double" if rows[self.name].dtype.kind == "f" else "string")


class Task(ABC, Generic[P]):
    """One question asked of a market. `docs/architecture.md` lists the examples' columns."""

    name: ClassVar[str]
    # A moment is the same question asked at another time, or with other inputs. It is a subclass
    # of its task in a subpackage of this name, and `variant` is the key that tells its several
    # rows for one listing apart.
    moment: ClassVar[str] = ""
    variant: ClassVar[str] = ""
    question: ClassVar[str]
    params_type: ClassVar[type[TaskParams]]
    # The market tables that the task reads. A change to any other leaves its results alone.
    tables: ClassVar[tuple[str, ...]]
    # The columns that name an example in a forecast, and those that show it was trained on.
    keys: ClassVar[tuple[str, ...]]
    identity: ClassVar[tuple[str, ...]]
    # The key that dates what is forecast, and whether it may slip after the forecast is made.
    event: ClassVar[str]
    slips: ClassVar[bool] = False
    # Listings are resampled by month; weeks are a time series.
    unit: ClassVar[Literal["listings", "weeks"]]
    # The first metric is the selection score.
    metrics: ClassVar[Sequence[Metric]]
    # The belief column that SHAP explains, which is also a forecast column.
    explained: ClassVar[str]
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
    # What a reader of the scores must know.
    limits: Sequence[str] = ()

    def __init__(self, params: P) -> None:
        self.params = params
        # What `remember` gave, when this is a stored model's task.
        self.memo: Mapping[str, Any] = {}

    @property
    def path(self) -> str:
        """The task's folder under `data/processed`, `models` and `reports`."""
        return f"moments/{self.name}/{self.moment}" if self.moment else self.name

    @property
    def title(self) -> str:
        return f"{self.name} {self.moment}".strip()

    @property
    def subject(self) -> list[str]:
        """The keys that name the listing or the week."""
        return [key for key in self.keys if key != self.variant]

    @abstractmethod
    def needs(self, market: Market) -> str | None:
        """What the market lacks for this task, if anything."""

    @abstractmethod
    def examples(self, market: Market, context: Market | None) -> Frame:
        """A row for each forecast that could be made, with context features from `context`.

        Look-ahead: a feature may use only what was public at its row's `as_of`.
        """

    @abstractmethod
    def fields(self, config: MarketConfig) -> list[Field]:
        """The raw rows that the registered model takes."""

    @abstractmethod
    def rows(self, market: Market, examples: Frame) -> Frame:
        """The raw rows from which the registered model would forecast these examples."""

    @abstractmethod
    def request(self, rows: Frame, config: MarketConfig, source: str) -> Market:
        """Raw rows as a small market of their own."""

    @abstractmethod
    def calibrate(self, beliefs: Frame, examples: Frame, correct: bool) -> dict[str, Any]:
        """Learn a calibration (JSON) from out-of-sample beliefs, oldest first; there may be none.

        Unless `correct`, the beliefs must stay as they are, and only decision rules may be learnt:
        they are a stated rule's, or a blend of beliefs that were corrected already.
        """

    @abstractmethod
    def adjust(self, beliefs: Frame, examples: Frame, calibration: Mapping[str, Any]) -> Frame:
        """Apply that calibration."""

    @abstractmethod
    def forecast(self, beliefs: Frame, examples: Frame, options: Mapping[str, float]) -> Frame:
        """Turn adjusted beliefs into the public forecast columns."""

    @abstractmethod
    def reference(self, train: Frame, valid: Frame) -> Frame:
        """The naive forecasts for `valid` that skill is measured against, as `ref_*` columns."""

    @abstractmethod
    def terms(self, beliefs: Frame, truth: Frame) -> Frame:
        """What the metrics reduce: a row for each scored example of `truth`, under its index.

        `truth` is the examples with their outcomes and their `reference` columns.
        """

    @abstractmethod
    def findings(self, results: Results) -> Findings:
        """The answer in words, and the task's own figures, tables and studies."""

    def explanations(self, attributions: Attributions, selected: Attribution) -> Findings | None:
        """Figures to set beside the selected model's SHAP summary."""
        return None

    def current(self, market: Market) -> Frame:
        """The examples that are still open. A moment gives only those that it should take over."""
        examples = self.examples(market, market)
        return examples[examples["open"]]

    def requested(self, request: Market, context: Market | None) -> Frame:
        """The examples that a request asks about. Again, a moment gives only its own."""
        return self.examples(request, context)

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

    def groups(self, truth: Frame) -> dict[str, pd.Series]:
        """Ways to break the scores down, beside year and deal size."""
        return {}

    def deputies(self, terms: Mapping[str, Frame], selected: str) -> dict[str, str]:
        """Belief columns that another model should supply, judged on out-of-fold terms."""
        return {}

    def inputs(self, examples: Frame) -> dict[str, list[str]]:
        """The inputs as a user would name them, each with the columns that carry it."""
        return {name.split("_", 1)[1]: [name] for name in features(examples)}

    def candidates(self) -> dict[str, Model]:
        """The models that the parameters list, each as its first trial."""
        models = {name: self.model(name, e.pinned) for name, e in self.params.models.items()}
        if not any(model.baseline for model in models.values()):
            raise InputError(f"params.yaml: {self.title} needs a baseline to compare with")
        return models

    def model(self, kind: str, settings: Mapping[str, Any]) -> Model:
        """The model defined as `MODEL` in `models/KIND.py`, of the moment or else of the task."""
        place = ("moments", self.moment, kind) if self.moment else ("models", kind)
        for package in (f"{self.name}/{self.moment}/models", f"{self.name}/models"):
            if kind.isidentifier() and (PACKAGE / package / f"{kind}.py").is_file():
                module = import_module(".".join(("ipocast", *Path(package).parts, kind)))
                model: type[Model] = module.MODEL
                return validate(model, settings, "params.yaml", self.name, *place)
        raise InputError(f"params.yaml: {'.'.join((self.name, *place))}: unknown model")

    def moments(self) -> list[Task[Any]]:
        return [
            task_type(self.name, moment)(
                self.params.model_copy(update={"models": models, "moments": {}})
            )
            for moment, models in self.params.moments.items()
        ]
