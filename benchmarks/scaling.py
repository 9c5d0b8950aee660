"""Reading and preparing a simulated market, at its usual size and ten times that.

The "rival" is ten times the usual cost, so a ratio of 1 is linear growth, and 10/12 is the limit.
"""

import tracemalloc
from tempfile import TemporaryDirectory

from benchmarks.common import preset_task, row, timed
from ipocast.core.catalog import TASKS
from ipocast.market.export import write_csv
from ipocast.market.reader import read_market
from ipocast.market.simulate import simulate

# Four times the demo market has about as many listings with bars as us.
USUAL = 4


def cost(scale):
    market = simulate(scale=scale, years=5)
    tasks = [preset_task(name, "default") for name in TASKS]
    with TemporaryDirectory() as folder:
        for name, table in market.tables.items():
            write_csv(table, f"{folder}/{name}.csv")

        def work():
            read = read_market(folder)
            return [task.examples(read, read) for task in tasks]

        seconds = min(timed(work)[0] for _ in range(2))
        tracemalloc.start()
        work()
        megabytes = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
    return seconds, megabytes


def measure():
    costs = zip(("seconds", "megabytes"), cost(USUAL), cost(10 * USUAL), strict=True)
    return [
        row(f"Reading and preparing ten times the data, {unit}", large, 10 * usual, 10 / 12)
        for unit, usual, large in costs
    ]
