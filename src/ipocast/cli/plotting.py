"""`predict --plot`."""

from pathlib import Path

from ipocast.core.console import say
from ipocast.core.errors import InputError
from ipocast.core.files import replacing
from ipocast.core.model import Frame
from ipocast.reporting.style import save_figure
from ipocast.serving.predictor import Predictor

MOST_PANELS = 12


def draw(predictor: Predictor, examples: Frame, forecasts: Frame, path: Path) -> None:
    task = predictor.bundle.task
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"--plot {path}: the name must end in .png, .svg or .pdf")
    if not (figure := task.picture(examples.tail(MOST_PANELS), forecasts)):
        raise InputError(f"a {task.name} forecast has no --plot")
    with replacing(path) as draft:
        save_figure(figure, draft, predictor.bundle.config.simulated)
    say(f"Drew {path}" + f", with the newest {MOST_PANELS}" * (len(examples) > MOST_PANELS))
