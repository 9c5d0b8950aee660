"""The protocol through which a forecasting task plugs into the pipeline."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Literal, TypeVar

from ipocast.core.catalog import PACKAGE, task_type
from ipocast.core.errors import InputError
from ipocast.core.live import Live
from ipocast.core.metric import Metric
from ipocast.core.model import Frame, Model, features
from ipocast.core.params import TaskParams, validate

if TYPE_CHECKING:
    import pandas as pd

    from ipocast.market.market import Market
    from ipocast.reporting.findings import Findings
    from ipocast.training.explaining import Attribution, Attributions
    from ipocast.training.results import Results

P = TypeVar("P", bound=TaskParams)


class Task(Live, Generic[P]):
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
    # The columns that name an example in a forecast.
    keys: ClassVar[tuple[str, ...]]
    # Listings are resampled by month; weeks are a time series.
    unit: ClassVar[Literal["listings", "weeks"]]
    # The first metric is the selection score.
    metrics: ClassVar[Sequence[Metric]]
    # The belief column that SHAP explains, which is also a forecast column.
    explained: ClassVar[str]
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

    def findings(self, results: Results) -> Findings:
        """The answer in words, with figures and studies, from the `findings.py` beside the task."""
        found: Findings = import_module("..findings", self.__module__).findings(results, self)
        return found

    def explanations(self, attributions: Attributions, selected: Attribution) -> Findings | None:
        """Figures to set beside the SHAP summary, from any `explanations.py` beside the task."""
        if not find_spec("..explanations", self.__module__):
            return None
        module = import_module("..explanations", self.__module__)
        found: Findings | None = module.explanations(attributions, selected)
        return found

    def current(self, market: Market) -> Frame:
        """The examples that are still open. A moment gives only those that it should take over."""
        examples = self.examples(market, market)
        return examples[examples["open"]]

    def requested(self, request: Market, context: Market | None) -> Frame:
        """The examples that a request asks about. Again, a moment gives only its own."""
        return self.examples(request, context)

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
