"""Tuning the default peak models on us with two workers, against one. Start-up is included."""

from benchmarks.common import development_rows, preset_task, row, timed
from ipocast.training.lab import Lab
from ipocast.training.pool import open_pool
from ipocast.training.tuning import tune


def measure():
    task = preset_task("peak", "default")
    examples = development_rows(task, "us")

    def tuning(workers):
        with open_pool(workers) as pool:
            return tune(task, Lab(examples, pool), lambda *_: None).plan

    (two, plan), (one, same) = timed(tuning, 2), timed(tuning, 1)
    if plan != same:
        raise RuntimeError("two workers made other choices than one")
    return [row("Tuning on two workers", two, one, 1.6)]
