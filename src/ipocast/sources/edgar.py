"""EDGAR's filing indexes: daily or quarterly, in `master`, `form` or `company` order."""

import re

import pandas as pd

from ipocast.core.errors import InputError
from ipocast.market.sheets.content import unpacked

# The forms of an offering's life.
FORMS = ("S-1", "S-1/A", "F-1", "F-1/A", "S-11", "S-11/A", "8-A12B", "424B1", "424B4", "RW")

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


def parse_index(content: bytes, source: str) -> pd.DataFrame:
    """Every filing of an index: `date`, `cik`, `company`, `form`. Messages call it `source`."""
    text = unpacked(content, source).decode("latin-1").replace("\r\n", "\n")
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
