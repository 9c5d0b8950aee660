"""The market folder, checked and typed, as `data/raw`."""

from ipocast.core.catalog import TASKS, task_type
from ipocast.core.console import say, titled
from ipocast.core.files import digest_files
from ipocast.core.workspace import Workspace
from ipocast.market.config import CONFIG_FILE
from ipocast.market.reader import read_market
from ipocast.market.rows import report_set_aside
from ipocast.market.simulate import simulate
from ipocast.market.source import STAMP, folder_digest
from ipocast.market.writer import write_market


def ingest(workspace: Workspace) -> None:
    source = workspace.source
    stamp = folder_digest(source) if source else ""
    market = read_market(source) if source else simulate()
    report_set_aside(market.set_aside)
    write_market(market, workspace.raw)
    say(f"{titled(market.config.name, market.config.simulated)}: read {', '.join(market.tables)}")
    # A task depends on the hash of its own tables, so a change to another leaves it alone.
    (inputs := workspace.raw / "inputs").mkdir(exist_ok=True)
    for task in TASKS:
        names = [CONFIG_FILE, *(f"{table}.parquet" for table in task_type(task).tables)]
        (inputs / task).write_text(digest_files(*(workspace.raw / name for name in names)))
    (workspace.raw / STAMP).write_text(stamp)
