"""The tables of a market folder: their columns, types and keys."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

Kind = Literal[
    "text",  # kept as written
    "label",  # a category, in lower case
    "id",  # text, without the zeros that pad a number
    "date",
    "flag",
    "number",
    "price",  # above zero
    "amount",  # zero or more
    "count",  # an amount that is normally whole
    "fraction",  # may be written as a percentage
    "feature",  # a fraction if the column is numeric, else a label
]


@dataclass(frozen=True)
class Column:
    kind: Kind
    needs: Literal["value", "heading", "nothing"] = "nothing"
    aliases: tuple[str, ...] = ()


@dataclass(frozen=True)
class Schema:
    """A table. Rows are sorted by `key`, and exact repeats are dropped."""

    columns: Mapping[str, Column]
    key: tuple[str, ...]
    unique: bool = True  # differing rows with one key are set aside
    rhythm: Literal["daily", "monthly"] | None = None  # helps to tell days from months
    # One bad cell sets a listing aside. Elsewhere only the cell goes, as a lost row would
    # miscount a week's deals or a month's days.
    whole_rows: bool = False

    def adding(self, columns: Mapping[str, Column]) -> "Schema":
        new = {name: column for name, column in columns.items() if name not in self.columns}
        return replace(self, columns={**self.columns, **new})


def simplify(heading: object) -> str:
    """One spelling for `Offer Price (USD)`, `offerPrice` and `offer_price`."""
    text = unicodedata.normalize("NFKC", str(heading))
    return re.sub(r"\([A-Z]{3}\)|[\W_]", "", text).casefold()


_PROSPECTUS: dict[str, Kind] = {
    "offer_shares": "count",
    "secondary_shares": "count",
    "issued_shares": "count",
    "offer_value": "amount",
    "range_low": "amount",
    "range_high": "amount",
    "subscription_days": "count",
    "nominal_value": "amount",
    "substantial_holders": "count",
    "ownership_before": "fraction",
    "ownership_after": "fraction",
    "gross_margin": "fraction",
    "net_margin": "fraction",
    "roe": "fraction",
    "roa": "fraction",
    "current_ratio": "fraction",
    "liabilities_to_equity": "fraction",
    "eps": "number",
}
PROSPECTUS = tuple(_PROSPECTUS)
OUTCOMES = ("outcome_return", "outcome_date", "first_day_return")
AUDIO = (
    "danceability",
    "energy",
    "key",
    "loudness",
    "mode",
    "speechiness",
    "acousticness",
    "instrumentalness",
    "liveness",
    "valence",
    "tempo",
)
LYRICS = ("lyric_valence", "lyric_arousal")
OHLC = ("open", "high", "low", "close")
NEVER_FEATURES = frozenset(
    map(simplify, (*OUTCOMES, "price_scale", "company", "holdout", "ticker", "listing_date"))
)

_DATE = Column("date", "value")
_TICKER = Column("text", "value", ("symbol",))
_DEAL = {
    "company": Column("text", aliases=("company_name",)),
    "exchange": Column("text"),
    "security_type": Column("label"),
    **{name: Column(kind) for name, kind in _PROSPECTUS.items()},
}
_BAR = {
    "date": Column("date", "value", ("timestamp", "datetime")),
    "open": Column("price", "heading"),
    "high": Column("price", "heading"),
    "low": Column("price", "heading"),
    "close": Column("price", "heading", ("close/last",)),
    "volume": Column("count", "heading", ("vol",)),
}


def _series(rhythm: Literal["daily", "monthly"], *aliases: str) -> Schema:
    date = Column("date", "value", ("observation_date",))
    return Schema(
        {"date": date, "value": Column("price", "heading", aliases)}, ("date",), True, rhythm
    )


TABLES: Mapping[str, Schema] = {
    "ipos": Schema(
        {
            "ticker": _TICKER,
            "listing_date": _DATE,
            "offer_price": Column("price", "value"),
            "price_scale": Column("price"),
            **_DEAL,
            "holdout": Column("flag"),
            "outcome_return": Column("fraction"),
            "outcome_date": Column("date"),
            "first_day_return": Column("fraction"),
        },
        key=("listing_date", "ticker"),
        whole_rows=True,
    ),
    # Conflicting bars stay in the table, so that `first_months` refuses their listing by name.
    "bars": Schema(
        {"ticker": _TICKER, "listing_date": Column("date"), **_BAR},
        key=("ticker", "listing_date", "date"),
        unique=False,
        rhythm="daily",
    ),
    "offerings": Schema(
        {
            "date": _DATE,
            "cik": Column("id", "value"),
            "company": _DEAL["company"],
            "offer_price": Column("amount"),
            "offer_shares": Column("count"),
        },
        key=("date", "cik"),
        unique=False,
    ),
    "upcoming": Schema(
        {
            "seen": _DATE,
            "ticker": replace(_TICKER, needs="heading"),  # a deal may not have chosen one yet
            "expected_date": _DATE,
            "deal_id": Column("text"),
            "offer_price": Column("price"),
            **_DEAL,
        },
        key=("seen", "ticker", "deal_id"),
        unique=False,
    ),
    "filings": Schema(
        {"date": _DATE, "cik": Column("id", "value"), "form": Column("text", "value")},
        key=("date", "cik", "form"),
    ),
    "chart": Schema(
        {
            "date": _DATE,
            "rank": Column("count", "value"),
            "track_id": Column("text", "value"),
            "streams": Column("count"),
        },
        key=("date", "rank", "track_id"),
        rhythm="daily",
    ),
    "tracks": Schema(
        {
            "track_id": Column("text", "value"),
            "title": Column("text"),
            "artist": Column("text"),
            **{name: Column("number") for name in (*AUDIO, *LYRICS)},
        },
        key=("track_id",),
    ),
    "m2": _series("monthly", "M2SL"),
    "vix": _series("daily", "VIXCLS", "close"),
    "index": _series("daily", "NASDAQCOM", "SP500", "close"),
}

# A saved market keeps the faults that were found in its source.
SET_ASIDE_FILE = "set_aside.parquet"

# One ticker's file from a vendor. yfinance heads its column of dates "Price".
PRICES = Schema(
    {
        "ticker": replace(_TICKER, needs="nothing"),
        **_BAR,
        "date": Column("date", "value", (*_BAR["date"].aliases, "price")),
    },
    key=("date",),
    unique=False,
    rhythm="daily",
)
