"""What each MLflow run holds. A record's key is a hash of what made it, never a time or an id."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import Field

from ipocast.core.files import digest, read_json
from ipocast.core.params import Strict


class Origin(Strict):
    """What a task's tuning was made from."""

    market: str
    simulated: bool
    task: str
    moment: str = ""
    # Hashes of the development rows and of the source code.
    data: str
    code: str
    # The metrics that the UI should list first.
    columns: tuple[str, ...] = ()
    params: dict[str, Any] = Field(default_factory=dict)
    entries: dict[str, dict[str, Any]] = Field(default_factory=dict)

    @property
    def name(self) -> str:
        """The name of the experiment, and of the registered model."""
        return f"{self.market}-{self.task}"

    def study_key(self, model: str) -> str:
        return digest(
            self.name, self.moment, self.data, self.code, self.params, model, self.entries[model]
        )


@dataclass(frozen=True)
class Record:
    key: str
    name: str
    params: Mapping[str, Any] = field(default_factory=dict)
    # A list is a series, by fold or by epoch. What is undefined is left out.
    metrics: Mapping[str, Any] = field(default_factory=dict)
    tags: Mapping[str, Any] = field(default_factory=dict)
    # The hash of the rows behind the run, by their role.
    datasets: Mapping[str, str] = field(default_factory=dict)
    # Files and folders, each with the artifact folder that it goes in.
    artifacts: Mapping[Path, str | None] = field(default_factory=dict)


def study_record(origin: Origin, model: str, study: Mapping[str, Any] | None = None) -> Record:
    """A model's search. Once it has ended, it carries its best trial's settings and scores."""
    trials = study["trials"] if study else []
    best = trials[study["best"]] if study else None
    params = _common(origin) | {"trials": origin.entries[model]["trials"]}
    return Record(
        key=origin.study_key(model),
        name=f"{model} study",
        params=params | (best["settings"] | {"best_trial": best["number"]} if best else {}),
        metrics=_validation(best["scores"], best["fold_scores"]) if best else {},
        tags={"kind": "study", "model": model},
        datasets={"development": origin.data},
    )


def trial_record(origin: Origin, model: str, trial: Mapping[str, Any]) -> Record:
    # A pruned trial saw only the first folds, so its pooled scores compare with no other's.
    pooled = {} if trial["pruned"] else trial["scores"]
    return Record(
        key=digest(origin.study_key(model), trial["number"]),
        name=f"{model} trial {trial['number']}" + " (pruned)" * trial["pruned"],
        params=_common(origin) | trial["settings"] | {"seed": trial["seed"]},
        metrics=_validation(pooled, trial["fold_scores"]) | trial["curves"],
        tags={"kind": "trial", "model": model, "pruned": trial["pruned"]},
        datasets={"development": origin.data},
    )


def final_record(
    origin: Origin,
    model: str,
    scores: Mapping[str, Any],
    reports: Path,
    models: Path,
    also: str = "",
) -> Record:
    """A model's settled recipe and its holdout. The selected model's carries the figures too."""
    plan, cv = scores["plan"], scores["cv"].get(model)
    selected, recipe = model == plan["selected"], plan["recipes"].get(model)
    settings = recipe["settings"] | {"seed": recipe["seed"]} if recipe else {}
    metrics = scores["holdout"][model] | (_validation(cv["pooled"], cv["folds"]) if cv else {})
    for name, (low, high) in scores["intervals"][model].items():
        metrics |= {f"{name}_low": low, f"{name}_high": high}
    for test in scores["tests"]:
        if (test["model"], test["against"]) == (model, plan["baseline"]):
            metrics[f"{test['metric']}_p_vs_baseline"] = test["p_value"]
    if (fit := models / "final" / "fits" / model / "values.json").exists():
        metrics |= read_json(fit).get("curves", {})
    artifacts: dict[Path, str | None] = {}
    if selected:
        for findings in filter(
            Path.exists, (reports / "findings.json", reports / "shap/findings.json")
        ):
            metrics |= read_json(findings)["metrics"]
        files = [reports / name for name in ("holdout.csv", "out_of_fold.csv", "scores.json")]
        artifacts = dict.fromkeys([*files, reports.parent / "index.html", models / "card.md"])
        artifacts |= {reports / "figures": "figures", reports / "shap": "shap"}
    return Record(
        key=digest(
            origin.name,
            origin.code,
            scores["data"],
            scores["market"],
            scores["params"],
            model,
            also,
        ),
        name=model + " (selected)" * selected,
        params=_common(origin) | settings | _flat({"weight": plan["blends"].get(model, {})}),
        metrics=metrics,
        tags={
            "kind": "final",
            "model": model,
            "selected": selected,
            "baseline": model in scores["baselines"],
            "data_hash": scores["data"],
        },
        datasets={"development": origin.data, "all": scores["data"]},
        artifacts={path: folder for path, folder in artifacts.items() if path.exists()},
    )


def _common(origin: Origin) -> dict[str, Any]:
    return _flat({name: v for name, v in origin.params.items() if not isinstance(v, list)})


def _validation(pooled: Mapping[str, Any], folds: list[Mapping[str, Any]]) -> dict[str, Any]:
    by_fold = {f"fold_{name}": [fold[name] for fold in folds] for name in folds[0]}
    return {f"cv_{name}": value for name, value in pooled.items()} | by_fold


def _flat(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in values.items():
        flat |= (
            _flat(value, f"{prefix}{name}.") if isinstance(value, dict) else {prefix + name: value}
        )
    return flat
