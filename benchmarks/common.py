import os
import sys
import time
from pathlib import Path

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
