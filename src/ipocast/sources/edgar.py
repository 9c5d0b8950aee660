"""EDGAR's filing indexes: daily or quarterly, in `master`, `form` or `company` order."""

import gzip
import io
import re
import zlib

import pandas as pd

from ipocast.core.errors import InputError

MAX_BYTES = 256 * 2**20  # the largest real index is about a fifth of this

_DATE = r"(?P<date>\d{4}-?\d\d-?\d\d)"
_FILE = r"edgar/\S+\.txt *"
_TAIL = rf" +(?P<cik>\d+) +{_DATE} +{_FILE}"
# By first heading. The columns' offsets have changed over the years, and their gaps have not.
_LAYOUTS = {
    "CIK": rf"(?P<cik>\d+)\|(?P<company>.*)\|(?P<form>[^|]+)\|{_DATE}\|{_FILE}",
    "Form Type": rf"(?P<form>\S+(?: \S+)*)  +(?P<company>.*\S|){_TAIL}",
    "Company Name": rf"(?P<company>.*\S)  +(?P<form>\S+(?: \S+)*){_TAIL}",
}
_HEADING = re.compile(rf"^({'|'.join(_LAYOUTS)})\b.*\n(?:.*\n)?-{{20,}}\s*?$", re.MULTILINE)


def unzipped(content: bytes, source: str) -> bytes:
    """The content itself. A name does not say whether it is gzipped: error pages are `.gz` too."""
    if content.startswith(b"\x1f\x8b"):
        try:
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(MAX_BYTES + 1)
        except (EOFError, OSError, zlib.error) as error:
            raise InputError(f"{source}: cut short or damaged; download it again") from error
    if len(content) > MAX_BYTES:
        raise InputError(f"{source}: over {MAX_BYTES // 2**20} MB, which no EDGAR index is")
    return content


def parse_index(content: bytes, source: str) -> pd.DataFrame:
    """Every filing of an index: `date`, `cik`, `company`, `form`. Messages call it `source`."""
    text = unzipped(content, source).decode("latin-1").replace("\r\n", "\n")
    heading = _HEADING.search(text, 0, 5000)
    if heading is None:
        throttled = "Request Rate Threshold Exceeded" in text
        cause = "the SEC's rate-limit error page" if throttled else "no EDGAR index heading"
        raise InputError(f"{source}: holds {cause}, so its filings are unknown; download it again")

    layout = re.compile(_LAYOUTS[heading[1]])
    first_line = text.count("\n", 0, heading.end()) + 1
    rows = []
    for number, line in enumerate(text[heading.end() :].split("\n"), first_line):
        if row := len(line) < 400 and layout.fullmatch(line):
            rows.append(row.group("date", "cik", "company", "form"))
        elif line.strip():
            raise InputError(f"{source}, line {number}: not a filing; is the file cut short?")

    table = pd.DataFrame(rows, columns=["date", "cik", "company", "form"], dtype="str")
    dates = pd.to_datetime(table["date"].str.replace("-", ""), format="%Y%m%d", errors="coerce")
    if (wrong := ~dates.between("1900", "2200")).any():
        raise InputError(f"{source}: {table['date'][wrong].iloc[0]} is not a filing date")
    return table.assign(date=dates.astype("datetime64[ns]"), cik=table["cik"].str.lstrip("0"))
