"""Looking at what a fetch left behind."""

from ipocast.market.reader import read_market


def table(folder, name):
    return read_market(folder, [name]).tables.get(name)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def failures(gaps):
    return {(gap.table, gap.what) for gap in gaps if gap.failed}
