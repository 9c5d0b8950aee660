"""A simulated market with about as many listings as us, and one with ten times as many.

The "rival" is ten times the usual cost, so a ratio of 1 is linear growth, and 10/12 is the limit.
Each stage of a `quick` `dvc repro` is measured as a user meets it, start-up included. Reading and
preparing are also measured alone, since start-up would hide their growth.

`python -m benchmarks.scaling DIR` prints every stage, and leaves both workspaces in DIR.
"""

import sys
import tracemalloc
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
import yaml

from benchmarks.common import preset_task, row, timed, watched
from ipocast.core.catalog import TASKS
from ipocast.market.export import write_csv
from ipocast.market.reader import read_market
from ipocast.market.simulate import simulate
from ipocast.pipeline.creation import create

# Four times the demo market has about as many listings with bars as us.
USUAL, LIMIT = 4, 10 / 12
UNITS = ("seconds", "gigabytes")


def write(scale, folder):
    market = simulate(scale=scale)
    for name, table in market.tables.items():
        write_csv(table, folder / f"{name}.csv")
    settings = market.config.model_dump(mode="json", exclude_defaults=True)
    (folder / "market.yaml").write_text(yaml.safe_dump(settings))


def prepare(folder):
    market = read_market(folder)
    return [preset_task(name, "default").examples(market, market) for name in TASKS]


def preparing(folder, small):
    prepare(small)  # pays for the late imports
    seconds = timed(prepare, folder)[0]
    tracemalloc.start()
    prepare(folder)
    return seconds, tracemalloc.get_traced_memory()[1] / 1e9


def alone(folder, small):
    """Each time in a new process, as a stage is: a repeat would find its memory already mapped."""
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        return np.median(list(pool.map(preparing, [folder] * 3, [small] * 3)), axis=0).tolist()


def stage_of(dvc):
    with suppress(psutil.Error):
        for child in dvc.children():
            if "stage " in (line := " ".join(child.cmdline())):
                return line.rpartition("stage ")[2]
    return "DVC itself"


def costs(scale, folder):
    write(scale, market := folder / f"market-{scale}")
    create(workspace := folder / f"workspace-{scale}", market, "quick")
    stages = watched(["dvc", "repro"], workspace, stage_of)
    seconds, gigabytes = zip(*stages.values(), strict=True)
    whole = sum(seconds), max(gigabytes)
    return {**stages, "all": whole, "alone": alone(market, folder / "market-1")}


def compare(folder):
    write(1, folder / "market-1")
    usual, large = costs(USUAL, folder), costs(10 * USUAL, folder)
    rows = []
    for at, unit in enumerate(UNITS):
        growth = {name: large[name][at] / usual[name][at] for name in large if usual[name][at]}
        worst = max(growth.keys() - {"alone"}, key=growth.get)
        works = {"alone": "reading and preparing", "all": "dvc repro", worst: "its worst stage"}
        rows += [
            row(f"Ten times the data, {unit}: {work}", large[name][at], 10 * usual[name][at], LIMIT)
            | (
                {"stages": {n: [usual[n][at], large[n][at]] for n in growth}}
                if name == "all"
                else {}
            )
            for name, work in works.items()
        ]
    return rows


def measure():
    with TemporaryDirectory() as folder:
        return compare(Path(folder))


if __name__ == "__main__":
    print(yaml.safe_dump(compare(Path(sys.argv[1])), sort_keys=False, default_flow_style=None))
