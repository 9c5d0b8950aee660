"""One look for every figure."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO, Any

import matplotlib
import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

INK, GREY, PALE = "#1f2933", "#7b8794", "#d9dee4"
BLUE, ORANGE, GREEN, RED = "#2563a8", "#d9730d", "#2f855a", "#c53030"
PALETTE = [BLUE, ORANGE, GREEN, RED, "#6b46c1", "#0e9aa7", "#b83280", "#8a6d1d", GREY, INK]

matplotlib.use("agg")
matplotlib.style.use(
    {
        "axes.edgecolor": GREY,
        "axes.axisbelow": True,
        "axes.grid": True,
        "axes.prop_cycle": cycler(color=PALETTE),
        "axes.spines.right": False,
        "axes.spines.top": False,
        "axes.titlelocation": "left",
        "axes.titlesize": 10.5,
        "font.size": 9.5,
        "grid.color": "#eceff2",
        "legend.frameon": False,
        "text.color": INK,
        # Users' names stay text, even with dollar signs in them.
        "text.parse_math": False,
    }
)


def canvas(rows: int = 1, columns: int = 1, height: float = 3.6, **grid: Any) -> tuple[Figure, Any]:
    """A figure as wide as the report's column, and its axes."""
    figure = Figure(figsize=(8.4, height), layout="constrained")
    return figure, figure.subplots(rows, columns, **grid)


def panel_figure(panels: Sequence[Callable[[Axes], None]], width: float = 8.4) -> Figure:
    """Drawings one above the other, under the first one's legend."""
    figure, axes = canvas(len(panels), 1, 0.6 + 3 * len(panels), squeeze=False)
    figure.set_figwidth(width)
    for axis, panel in zip(axes[:, 0], panels, strict=True):
        panel(axis)
    columns = 4 if width > 7 else 2
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside upper left", ncols=columns)
    return figure


def save_figure(figure: Figure, target: Path | IO[bytes], simulated: bool) -> None:
    if simulated:
        figure.supxlabel("Simulated data", x=0.99, ha="right", fontsize=8)
    figure.savefig(target, dpi=130)
