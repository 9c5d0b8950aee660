"""`predict --plot`."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from ipocast.core.console import say
from ipocast.core.errors import InputError
from ipocast.core.files import replacing
from ipocast.reporting.style import panel_figure, save_figure
from ipocast.serving.cases import Case

MOST_PANELS = 12


def draw(cases: Sequence[Case], options: Mapping[str, float], path: Path) -> None:
    bundle = cases[0].predictor.bundle
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"--plot {path}: the name must end in .png, .svg or .pdf")
    panels = [
        panel
        for case in cases
        if len(rows := case.examples)
        for panel in case.predictor.bundle.task.panels(rows, case.predictor.forecast(rows, options))
    ]
    if not panels:
        raise InputError(f"a {bundle.task.name} forecast has no --plot")
    with replacing(path) as draft:
        save_figure(panel_figure(panels[-MOST_PANELS:]), draft, bundle.config.simulated)
    say(f"Drew {path}" + f", with the last {MOST_PANELS}" * (len(panels) > MOST_PANELS))
