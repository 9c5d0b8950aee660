"""`make bench`: every comparison, or those named on the command line."""

import json
import sys
from importlib import import_module
from pathlib import Path

from benchmarks.common import markets
from ipocast.core.console import print_table

NAMES = ["networks", "classifier_search", "lstm_shap", "metric_logging", "workers", "scaling"]

if __name__ == "__main__":
    markets()
    rows = []
    for name in sys.argv[1:] or NAMES:
        rows += import_module(f"benchmarks.{name}").measure()
        Path("bench.json").write_text(json.dumps(rows, indent=1) + "\n")
    print_table(
        ["work", "ours", "rival", "ratio", "must", "met"],
        (
            [
                row["work"],
                *(f"{row[name]:.3g}" for name in ("ours", "rival", "ratio", "must")),
                "yes" if row["ratio"] >= row["must"] else "no",
            ]
            for row in rows
        ),
    )
