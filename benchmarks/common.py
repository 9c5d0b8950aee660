import os
import sys
import time
from pathlib import Path

import yaml

from ipocast.core.catalog import PACKAGE, load_task
from ipocast.evaluation.splits import newest
from ipocast.market.reader import read_market
from ipocast.training.holdout import development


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
    examples = task.examples(market, market)
    examples = examples[examples["known_at"].notna() & (examples["excluded"] == "")]
    examples = examples.sort_values("as_of", kind="stable", ignore_index=True)
    if not (given := "holdout" in examples):
        examples["holdout"] = newest(examples, market.config.holdout_from)
    return development(examples, given)


def timed(work, *arguments):
    """The seconds that a call takes, and its result."""
    start = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - start, result


def row(work, ours, rival, must, **more):
    return {"work": work, "ratio": rival / ours, "must": must, "ours": ours, "rival": rival, **more}
