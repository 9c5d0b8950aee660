"""SHAP for the refitted models, and the model card."""

from typing import Any

from ipocast.core.files import digest_files, read_json
from ipocast.core.task import Task
from ipocast.core.workspace import Workspace
from ipocast.market.export import write_csv
from ipocast.reporting.attribution import attribution_section
from ipocast.reporting.card import model_card
from ipocast.reporting.findings import Findings
from ipocast.serving.bundle import Bundle
from ipocast.training.explaining import Attributions
from ipocast.training.pool import settle


def explain(workspace: Workspace, task: Task[Any]) -> None:
    settle()
    bundle, reports = Bundle(workspace.models(task.path) / "final"), workspace.reports(task.path)
    plan, folder = bundle.forecaster.plan, reports / "shap"
    attributions = Attributions(bundle.forecaster, bundle.examples)
    sample = attributions.sample
    selected = attributions.of(plan.selected, sample)
    further = task.explanations(attributions, selected) or Findings([])
    summary = attribution_section(selected, sample, task, plan.selected)
    findings = Findings([summary, *further.sections], further.summary, further.metrics)
    findings.save(folder / "findings.json", folder, bundle.config.simulated)
    values = selected.values.add_prefix("shap: ").assign(base=selected.base)
    write_csv(
        sample[list(task.keys)].join(values).assign(**{task.explained: selected.forecast}),
        folder / "values.csv",
    )
    # The report depends on the cards, so each names the hash of what the report will show.
    card = model_card(read_json(reports / "scores.json"), digest_files(reports))
    (workspace.models(task.path) / "card.md").write_text(card, "utf-8")
