"""Deals to forecast: rows like those of `ipos`, whose price may not be set yet."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from ipocast.core.errors import InputError
from ipocast.market.cells import headings_of
from ipocast.market.config import MarketConfig
from ipocast.market.rows import check_rows, describe_set_aside, schema_for
from ipocast.market.schemas import Column, Schema
from ipocast.market.sheets import Sheet, numbered, read_sheet


def read_deals(path: Path, config: MarketConfig) -> pd.DataFrame:
    """A file's deals. Rows set aside are reported on standard error."""
    schema = _schema(config)
    sheet = read_sheet(path, headings_of(schema), config.encoding)
    return check_rows(sheet, schema, config).reported()


def conform_deals(rows: pd.DataFrame, config: MarketConfig, source: str) -> pd.DataFrame:
    """A request's deals, always with an `offer_price` column. Any faulty row is an error."""
    checked = check_rows(Sheet(source, numbered(rows)), _schema(config), config)
    if len(checked.set_aside):
        raise InputError(describe_set_aside(checked.set_aside)[0])
    return checked.rows.assign(offer_price=checked.rows.get("offer_price", float("nan")))


def _schema(config: MarketConfig) -> Schema:
    ipos = schema_for("ipos", config)
    return replace(ipos, columns={**ipos.columns, "offer_price": Column("price")})
