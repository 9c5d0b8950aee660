"""Numbers as people write them: 1,234.5, 1.234,5, $12, (3.5), 12%."""

from collections.abc import Collection

import pandas as pd
import pyarrow as pa

from ipocast.core.errors import InputError

_CURRENCY = (
    r"(?i)\b(?:US|HK|NT|[ACRS])\$|[$€£¥₹₩﷼]|"
    r"USD|EUR|GBP|JPY|CNY|INR|KRW|SAR|IDR|CHF|HKD|CAD|AUD|SEK|NOK|DKK|PLN|BRL|\bR[sp]\.?|원"
)
_GAP = "[ '\u2019]"
_MINUS = "[\u2212\u2013]"


def _form(group: str, decimal: str) -> str:
    # Groups of two are India's lakhs and crores.
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:(?:{group}\d{{3}})+|(?:{group}\d\d)+{group}\d{{3}}))"
    number = rf"[+-]?(?:{whole}(?:{decimal}\d*)?|{decimal}\d+)(?:[eE][+-]?\d+)?"
    return number.replace(r"\d", "[0-9]")


_POINT, _COMMA = _form("[,_]", r"\."), _form("[._]", ",")


def parse_numbers(
    text: pd.DataFrame,
    source: str,
    *,
    decimal_comma: bool | None,
    point_is_usual: bool,
    counts: Collection[str],
    fractions: Collection[str],
) -> pd.DataFrame:
    """Read columns of text, leaving NaN where a cell is no number.

    Whether 1,234 is above a thousand is settled by the rest of its column, then the rest of the
    file, then `decimal_comma`. With none of these it is an error.
    """
    grouped = any(text[name].str.fullmatch(r"[1-9]\d{0,2}\.\d{3}").any() for name in counts)
    if point_is_usual and not (decimal_comma or grouped) and (plain := _plain(text)) is not None:
        return plain
    columns = {name: _readings(text[name], name in fractions) for name in text}
    votes = {name: _votes(readings) for name, readings in columns.items()}
    in_file = {mark for found in votes.values() for mark, count in found.items() if count}
    values = {}
    for name, readings in columns.items():
        open_cells = (readings["point"] - readings["comma"]).abs() > 0
        if any(votes[name].values()):
            mark = max(votes[name], key=votes[name].__getitem__)
        elif len(in_file) == 1:
            (mark,) = in_file
        elif decimal_comma is not None:
            mark = "comma" if decimal_comma else "point"
        elif not open_cells.any():
            mark = "point"
        else:
            row = open_cells.idxmax()
            has_comma = text[name][open_cells].str.contains(",")
            if name in counts and has_comma.all():  # whole numbers, so the mark groups thousands
                mark = "point"
            elif name in counts and not (has_comma.any() or point_is_usual):
                mark = "comma"
            elif point_is_usual and not (name in counts or in_file or has_comma.any()):
                mark = "point"
            else:
                point, comma = readings.loc[row]
                raise InputError(
                    f"{source}, row {row}: {name} {text[name][row]!r} may be {point:g} or "
                    f"{comma:g}; set decimal_comma to false or true in market.yaml"
                )
        values[name] = readings[mark]
    return pd.DataFrame(values, index=text.index)


def looks_numeric(text: pd.Series) -> bool:
    """Whether at least half of a column's values are numbers."""
    given = text.dropna()
    digits = given[given.str.contains("[0-9]")]
    readable = _readings(digits, percent=True).notna().any(axis=1).sum() if len(digits) else 0
    return bool(2 * readable >= len(given))


def kept_in_percent(name: object) -> bool:
    """A further column that is named as a percentage keeps that scale."""
    return str(name).lower().endswith(("pct", "percent", "%", "%)"))


def _floats(text: pd.Series) -> pd.Series:
    return pd.Series(pa.array(text).cast(pa.float64()).to_numpy(zero_copy_only=False), text.index)


def _plain(text: pd.DataFrame) -> pd.DataFrame | None:
    try:
        return pd.DataFrame({name: _floats(text[name]) for name in text}, index=text.index)
    except pa.ArrowInvalid:
        return None


def _readings(text: pd.Series, percent: bool) -> pd.DataFrame:
    """Each cell's value with a decimal point, and with a decimal comma."""
    bare = text.str.replace(_CURRENCY, "", regex=True).str.replace(_MINUS, "-", regex=True)
    bare = bare.str.replace(rf"(\d){_GAP}(\d)", r"\1_\2", regex=True)
    bare = bare.str.replace(_GAP, "", regex=True)
    bare = bare.str.replace(r"^(?:\((.*)\)|(.*)-)$", r"-\1\2", regex=True)
    if percent:
        # An exponent, not a division, so that 12.3% is exactly the float 0.123.
        bare = bare.str.replace("%$", "" if kept_in_percent(text.name) else "e-2", regex=True)
    point = bare.where(bare.str.fullmatch(_POINT)).str.replace("[,_]", "", regex=True)
    comma = bare.where(bare.str.fullmatch(_COMMA)).str.replace("[._]", "", regex=True)
    return pd.DataFrame({"point": _floats(point), "comma": _floats(comma.str.replace(",", "."))})


def _votes(readings: pd.DataFrame) -> dict[str, int]:
    """How many cells can be read in one way only."""
    point, comma = readings["point"].notna(), readings["comma"].notna()
    return {"point": int((point & ~comma).sum()), "comma": int((comma & ~point).sum())}
