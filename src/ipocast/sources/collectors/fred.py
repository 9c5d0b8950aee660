"""`m2`, `vix` and `index` from FRED. Replies are never cached, as its terms may forbid it."""

import io

import pandas as pd
from pydantic import BaseModel

from ipocast.core.console import progress
from ipocast.core.errors import InputError
from ipocast.sources.collectors.run import Run
from ipocast.sources.folder import update_table
from ipocast.sources.http import Client, Service, ServiceError

SERIES = {"m2": "M2SL", "vix": "VIXCLS", "index": "NASDAQCOM"}
HISTORY = pd.DateOffset(years=2)  # before `since`, for features that look back
MOST_REVISED = 0.05  # values that differ by more are another series, not a revision
PAGE = 100_000


class _Observation(BaseModel):
    date: str
    value: str


class _Page(BaseModel):
    count: int
    observations: list[_Observation]


def collect_macro(run: Run) -> None:
    settings = run.settings
    if key := settings.fred_api_key:
        secret = {"api_key": key.get_secret_value()}
        service, read = Service("FRED", str(settings.fred_api_url), secret_params=secret), _by_api
    else:
        service, read = Service("FRED", str(settings.fred_url)), _by_download
    with run.client(service) as client, progress("Macro", len(SERIES)) as advance:
        for table, series in SERIES.items():
            stored = run.stored(table)
            start = run.since - HISTORY
            if stored is not None:  # all of it, or revised values would be spliced onto old ones
                start = min(start, stored["date"].min())
            try:
                rows = read(client, series, f"{start:%Y-%m-%d}")
            except ServiceError as error:
                run.lacks(table, series, error, failed=True)
            else:
                _store(run, table, rows[rows["date"].between(start, run.through)], stored)
            advance()


def _store(run: Run, table: str, rows: pd.DataFrame, stored: pd.DataFrame | None) -> None:
    if rows.empty:
        return run.lacks(table, SERIES[table], "FRED: no values", failed=True)
    if stored is not None:
        both = rows.merge(stored, on="date")
        if (both["value_x"] / both["value_y"] - 1).abs().median() > MOST_REVISED:
            return run.lacks(table, SERIES[table], "the folder holds another series, which is kept")
    return update_table(run.folder, table, rows)


def _by_download(client: Client, series: str, start: str) -> pd.DataFrame:
    def parse(content: bytes) -> pd.DataFrame:
        return parse_csv(content, series)

    return client.get("/graph/fredgraph.csv", parse, params={"id": series, "cosd": start})


def parse_csv(content: bytes, series: str) -> pd.DataFrame:
    # Without its line end, the last value may have lost digits.
    if not content.endswith(b"\n"):
        raise InputError("the reply is cut short")
    text = pd.read_csv(io.BytesIO(content), dtype="str", keep_default_na=False)
    if list(text.columns[1:]) != [series]:
        raise InputError(f"the reply is not the series {series}")
    return _series(text.set_axis(["date", "value"], axis=1))


def _by_api(client: Client, series: str, start: str) -> pd.DataFrame:
    query = {"series_id": series, "file_type": "json", "observation_start": start}
    parts: list[pd.DataFrame] = []
    offset, count = 0, 1
    while offset < count:
        params = {**query, "limit": str(PAGE), "offset": str(offset)}
        page, rows = client.get("/fred/series/observations", _parse_page, params=params)
        parts.append(rows)
        offset, count = offset + len(page.observations), page.count
    return pd.concat(parts, ignore_index=True)


def _parse_page(content: bytes) -> tuple[_Page, pd.DataFrame]:
    page = _Page.model_validate_json(content)
    if not page.observations:
        raise InputError("no values")
    return page, _series(pd.DataFrame(map(dict, page.observations)))


def _series(text: pd.DataFrame) -> pd.DataFrame:
    """A holiday's value is blank, or a dot."""
    text = text[~text["value"].isin(["", "."])]
    dates = pd.to_datetime(text["date"], format="%Y-%m-%d").dt.as_unit("ns")
    values = text["value"].astype("float64")
    if not (values > 0).all() or dates.duplicated().any():
        raise InputError("the reply holds impossible values")
    return pd.DataFrame({"date": dates, "value": values})
