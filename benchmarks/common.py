import os
import sys
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile

import psutil
import yaml

from ipocast.core.catalog import PACKAGE, load_task
from ipocast.market.reader import read_market
from ipocast.training.holdout import development, labelled


def markets():
    if not os.environ.get("IPOCAST_MARKETS"):
        sys.exit("Set IPOCAST_MARKETS to the folder that holds the us, us-104 and korea markets.")
    return Path(os.environ["IPOCAST_MARKETS"])


def preset_task(name, preset):
    return load_task(
        name, yaml.safe_load((PACKAGE / name / f"presets/{preset}.yaml").read_text())[name]
    )


def development_rows(task, market_name):
    market = read_market(markets() / market_name, task.tables)
    everything = task.examples(market, market)
    return development(labelled(everything, market.config.holdout_from), "holdout" in everything)


def timed(work, *arguments):
    """The seconds that a call takes, and its result."""
    start = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - start, result


def row(work, ours, rival, must, **more):
    return {"work": work, "ratio": rival / ours, "must": must, "ours": ours, "rival": rival, **more}


def watched(command, folder, phase=lambda process: ""):
    """Run a command. Gives the seconds and the peak gigabytes of all its processes, by `phase`."""
    costs, start = defaultdict(lambda: [0.0, 0.0]), (last := time.perf_counter())
    with TemporaryFile() as output:
        process = psutil.Popen(command, cwd=folder, stdout=output, stderr=output)
        while process.poll() is None:
            # A look takes processor time from the command, so a long one gets fewer.
            time.sleep(min(0.03 + (last - start) / 100, 0.25))
            cost, now = costs[phase(process)], time.perf_counter()
            cost[0], last = cost[0] + now - last, now
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                cost[1] = max(cost[1], sum(p.memory_info().rss for p in family) / 1e9)
        if process.returncode:
            output.seek(0)
            raise RuntimeError(f"{command} failed: {output.read().decode()[-2000:]}")
    return costs
