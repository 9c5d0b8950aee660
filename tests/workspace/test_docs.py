"""The manual's examples, run as written."""

import shlex
import sys
from types import ModuleType

import pytest

from ipocast.core.model import blind
from ipocast.peak.beliefs import forecast
from tests.support import labelled, small_market, small_task
from tests.workspace.driving import blocks


@pytest.mark.parametrize("page", ["registry.md", "watch.md"])
def test_a_pages_commands(workspace, ipocast, page):
    for line in blocks(page, "sh")[0].splitlines():
        outcome = ipocast(*shlex.split(line)[1:])
        assert outcome.code == 0, outcome


def test_the_new_model_of_the_architecture_page(monkeypatch):
    monkeypatch.setitem(sys.modules, "neighbours", module := ModuleType("neighbours"))
    exec(blocks("architecture.md", "python")[0], vars(module))
    model, examples = module.MODEL(), labelled(small_task("peak"), small_market())
    rows = blind(examples[examples["holdout"]])
    made = forecast(model.predict(model.fit(examples[~examples["holdout"]], 0), rows), rows)
    assert made["p_new_high"].corr(examples["actual_new_high"]) > 0.3
