"""Spotify's daily charts and audio features, into `chart` and `tracks`."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from ipocast.core.errors import InputError
from ipocast.market.cells import headings_of
from ipocast.market.config import MarketConfig, read_config
from ipocast.market.rows import check_rows
from ipocast.market.schemas import AUDIO, Column, Schema, simplify
from ipocast.market.sheets import read_sheet
from ipocast.sources.folder import update_table
from ipocast.sources.importers.batch import read_each

_SCHEMA = Schema(
    {
        "track_id": Column("text", "value", ("uri", "id", "url", "song_url")),
        "date": Column("date"),
        "rank": Column("count", aliases=("position",)),
        "streams": Column("count"),
        "title": Column("text", aliases=("track_name", "name")),
        "artist": Column("text", aliases=("artist_names", "artists", "artist_name")),
        "region": Column("label", aliases=("country",)),
        "chart": Column("label"),
        "week": Column("text"),
        **dict.fromkeys(AUDIO, Column("number")),
        "key": Column("label"),
        "mode": Column("label"),
    },
    key=("date", "rank", "track_id"),
    unique=False,
    rhythm="daily",
)
_PITCHES = ("c", "c#/db", "d", "d#/eb", "e", "f", "f#/gb", "g", "g#/ab", "a", "a#/bb", "b")
_KEYS = {name: n for n, pitch in enumerate(_PITCHES) for name in (pitch, *pitch.split("/"))}
_MODES = {"minor": 0, "major": 1}
_MAX_DECIBELS = 60
_NAME = re.compile(r"(regional|viral)-([a-z]+)-(daily|weekly)")


def import_charts(folder: Path, paths: Sequence[Path], region: str = "global") -> str:
    """Add charts, audio features, or files that hold both. A day's chart replaces its old one."""
    config = read_config(folder)
    files = read_each(paths, lambda path: _read(path, config, region.lower()))
    rows = pd.concat(files, ignore_index=True)
    tracks = rows.filter(["track_id", "title", "artist", *AUDIO])
    tracks = tracks.groupby("track_id", as_index=False).last()
    done = [f"tracks: {len(tracks):,} rows"]
    if "rank" in rows:
        chart = rows.filter(["date", "rank", "track_id", "streams"]).dropna(subset=["date", "rank"])
        chart = chart.drop_duplicates(["date", "track_id"], keep="last")  # a row for each artist
        update_table(folder, "chart", chart, replace=lambda old: old["date"].isin(chart["date"]))
        done.insert(0, f"chart: {len(chart):,} rows for {chart['date'].nunique():,} days")
    update_table(folder, "tracks", tracks)
    return "; ".join(done)


def _read(path: Path, config: MarketConfig, region: str) -> pd.DataFrame:
    sheet = read_sheet(path, headings_of(_SCHEMA), config.encoding)
    rows = check_rows(sheet, _SCHEMA, config, "chart").reported()
    if rows.empty:
        raise InputError(f"{path}: no rows below the header")
    rows["track_id"] = rows["track_id"].str.replace(r".*track[/:](\w+).*", r"\1", regex=True)
    has_audio = bool(rows.columns.isin(AUDIO).any())
    weekly = "week" in rows or "weeksonchart" in map(simplify, sheet.cells.columns)
    if "rank" in rows and weekly and not has_audio:
        raise InputError(f"{path}: a weekly chart; ipocast needs daily ones")
    if "rank" in rows and not weekly:
        rows = _daily_chart(path, rows, region)
    elif has_audio:
        rows = rows.drop(columns="rank", errors="ignore")
    else:
        raise InputError(f"{path}: neither a chart (no rank column) nor audio features")

    for name, words in (("key", _KEYS), ("mode", _MODES)):
        if name in rows:
            number = pd.to_numeric(rows[name], errors="coerce").fillna(rows[name].map(words))
            if len(unknown := rows[name][number.isna()].dropna()):
                raise InputError(f"{path}: {unknown.iloc[0]!r} is not a musical {name}")
            rows[name] = number.where(number >= 0).astype("float64")  # -1: none was detected
    if "loudness" in rows:  # one widespread file lost the decimal point of -5.176
        rows["loudness"] = rows["loudness"].mask(
            lambda db: db.abs() > _MAX_DECIBELS, lambda db: db / 1000
        )
    return rows


def _daily_chart(path: Path, rows: pd.DataFrame, region: str) -> pd.DataFrame:
    if (named := _NAME.search(path.name.lower())) and named.groups() != (
        "regional",
        region,
        "daily",
    ):
        raise InputError(f"{path}: not the daily Top 200 for {region}; --region chooses another")
    for column, wanted in (("chart", "top200"), ("region", region)):
        if column in rows and (rows := rows[rows[column] == wanted]).empty:
            raise InputError(f"{path}: no rows whose {column} is {wanted}")
    if "date" in rows:
        return rows
    in_name = re.findall(r"\d{4}-\d\d-\d\d", path.name)
    day = pd.to_datetime(in_name[0], errors="coerce") if len(in_name) == 1 else pd.NaT
    if pd.isna(day):
        raise InputError(f"{path}: no date column, and no single date like 2021-06-02 in the name")
    return rows.assign(date=day.as_unit("ns"))
