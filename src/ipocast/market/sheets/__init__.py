"""From a file to its cells: CSV, gzipped CSV, Excel or Parquet."""

from collections.abc import Collection
from pathlib import Path

from ipocast.market.sheets.content import decode, read_bytes
from ipocast.market.sheets.delimited import read_delimited
from ipocast.market.sheets.excel import read_excel
from ipocast.market.sheets.parquet import read_parquet
from ipocast.market.sheets.sheet import Sheet, numbered

__all__ = ["Sheet", "decode", "numbered", "read_bytes", "read_sheet"]


def read_sheet(path: Path, headings: Collection[str], encoding: str | None = None) -> Sheet:
    """Read a table, whose header is the row with the most of `headings` (simplified)."""
    content = read_bytes(path)
    if content.startswith(b"PAR1"):
        return Sheet(str(path), read_parquet(path, content))
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return Sheet(str(path), read_excel(path, content, headings))
    return read_delimited(path, decode(content, path, encoding), headings)
