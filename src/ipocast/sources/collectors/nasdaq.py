"""Nasdaq's IPO calendar, one month a request."""

from dataclasses import dataclass
from functools import partial

import pandas as pd
from pydantic import BaseModel, ConfigDict, Field

from ipocast.core.errors import InputError
from ipocast.sources.collectors.run import DAY, Run
from ipocast.sources.http import Client, Service

# The calendar is the back end of a web page, and is said to refuse other clients.
HEADERS = {
    "User-Agent": "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0",
    "Accept": "application/json, text/plain, */*",
    "Accept-Language": "en-US,en;q=0.5",
    "Origin": "https://www.nasdaq.com",
    "Referer": "https://www.nasdaq.com/",
}
_NAMES = {
    "dealID": "deal_id",
    "proposedTickerSymbol": "ticker",
    "companyName": "company",
    "proposedExchange": "exchange",
    "proposedSharePrice": "price",
    "sharesOffered": "offer_shares",
    "dollarValueOfSharesOffered": "offer_value",
}


class _Table(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)
    rows: list[dict[str, str | None]] | None = None


class _Upcoming(BaseModel):
    table: _Table = Field(alias="upcomingTable")


class _Data(BaseModel):
    priced: _Table
    upcoming: _Upcoming
    filed: _Table
    withdrawn: _Table
    year: int
    month: int


class _Status(BaseModel):
    code: int = Field(alias="rCode")


class _Reply(BaseModel):
    data: _Data | None
    status: _Status


@dataclass(frozen=True, eq=False)
class Month:
    """Both tables have `date`, `range_low`, `range_high` and the columns of `_NAMES` but `price`.

    A priced deal's range is its offer price at both ends.
    """

    priced: pd.DataFrame
    upcoming: pd.DataFrame


def service(run: Run) -> Service:
    return Service("Nasdaq", str(run.settings.nasdaq_url), headers=HEADERS)


def request_month(run: Run, client: Client, month: pd.Period) -> Month:
    parse = partial(parse_month, month=month, through=run.through)
    params = {"date": str(month)}
    return client.get("/api/ipo/calendar", parse, params=params, edition=run.edition(month))


def parse_month(content: bytes, month: pd.Period, through: pd.Timestamp) -> Month:
    reply = _Reply.model_validate_json(content)
    if reply.status.code != 200:
        raise InputError(f"error {reply.status.code} in the reply")
    data = reply.data
    if data and (data.year, data.month) != (month.year, month.month):
        raise InputError("the reply is for another month")
    # A month may have no IPO, but no week passes with nothing priced, filed or withdrawn.
    active = data and (data.priced.rows or data.filed.rows or data.withdrawn.rows)
    if not active and month.start_time + 7 * DAY <= through:
        raise InputError("an empty calendar, which is not a month without deals")
    return Month(
        _deals(data.priced if data else _Table(), "pricedDate"),
        _deals(data.upcoming.table if data else _Table(), "expectedPriceDate"),
    )


def _deals(table: _Table, date: str) -> pd.DataFrame:
    names = {**_NAMES, date: "date"}
    if any(not names.keys() <= row.keys() for row in table.rows or []):
        raise InputError("the calendar's columns have changed")
    text = pd.DataFrame(table.rows, columns=list(names), dtype="str").rename(columns=names)
    text = text.assign(**{name: text[name].str.strip().replace("", None) for name in text})
    price = text.pop("price")
    return text.assign(
        date=pd.to_datetime(text["date"], format="%m/%d/%Y", errors="coerce").dt.as_unit("ns"),
        range_low=_positive(price.str.replace(r"-.*", "", regex=True)),
        range_high=_positive(price.str.replace(r".*-", "", regex=True)),
        offer_shares=_positive(text["offer_shares"]),
        offer_value=_positive(text["offer_value"]),
    )


def _positive(text: pd.Series) -> pd.Series:
    numbers = pd.to_numeric(text.str.replace(r"[$,\s]", "", regex=True), errors="coerce")
    return numbers.astype("float64").where(numbers > 0)
