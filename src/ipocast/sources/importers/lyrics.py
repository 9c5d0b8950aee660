"""Lyrics, into the two scores of `tracks`. The text is never kept."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import pandas as pd

from ipocast.core.console import progress, say
from ipocast.core.errors import InputError
from ipocast.market.cells import headings_of
from ipocast.market.config import MarketConfig, read_config
from ipocast.market.reader import find_table, read_table
from ipocast.market.rows import check_rows
from ipocast.market.schemas import LYRICS, Column, Schema, simplify
from ipocast.market.sheets import decode, read_bytes, read_sheet
from ipocast.sources.folder import update_table
from ipocast.sources.http import ServiceError
from ipocast.sources.importers.batch import read_each
from ipocast.sources.importers.genius import bare_title
from ipocast.sources.importers.lexicon import Lexicon, Score

SAVE_EVERY = 25  # tracks, so that a stopped run loses little

_SCHEMA = Schema(
    {
        "track_id": Column("text", aliases=("id",)),
        "title": Column("text", aliases=("track_name", "song")),
        "artist": Column("text", aliases=("artist_names",)),
        "lyrics": Column("text", "heading", ("text",)),
    },
    key=("track_id", "artist", "title"),
    unique=False,
)


def import_lyrics(folder: Path, paths: Sequence[Path], lexicon: Lexicon) -> str:
    """Score `TRACK_ID.txt` and `Artist - Title.txt` files, and tables with a `lyrics` column."""
    config = read_config(folder)
    tracks = _tracks(folder, config)
    ids_by_name: dict[str, list[str]] = {}
    for track_id, title, artist in tracks[["track_id", "title", "artist"]].dropna().to_numpy():
        ids_by_name.setdefault(_name(title, artist), []).append(track_id)
    known = set(tracks["track_id"])

    tally: Counter[str] = Counter()
    scores = {}
    songs = pd.concat(read_each(paths, lambda path: _songs(path, config)))
    for track_id, title, artist, lyrics in (
        songs.reindex(columns=_SCHEMA.columns).fillna("").to_numpy()
    ):
        ids = [track_id] if track_id in known else ids_by_name.get(_name(title, artist), [])
        if not ids:
            tally["not in tracks"] += 1
        elif score := _score(lyrics, lexicon, tally):
            scores.update(dict.fromkeys(ids, score))
    _save(folder, scores)
    return _outcome(tally)


def score_unscored(
    folder: Path, lyrics_of: Callable[[str, str], str | None], lexicon: Lexicon
) -> str:
    """Ask a service for the lyrics of each named track that has no scores."""
    tracks = _tracks(folder, read_config(folder)).dropna(subset=["title", "artist"])
    wanted = tracks[tracks["lyric_valence"].isna()].groupby(["title", "artist"])["track_id"]
    tally: Counter[str] = Counter()
    failures: Counter[str] = Counter()
    scores: dict[str, Score] = {}
    with progress("Lyrics", wanted.ngroups) as advance:
        try:
            for (title, artist), ids in wanted:
                try:
                    if score := _score(lyrics_of(title, artist), lexicon, tally):
                        scores.update(dict.fromkeys(ids, score))
                except ServiceError as error:
                    failures[str(error)] += 1
                if len(scores) >= SAVE_EVERY:
                    _save(folder, scores)
                    scores.clear()
                advance()
        finally:
            _save(folder, scores)
    if failures:
        say(_outcome(tally))
        cause = failures.most_common(1)[0][0]
        raise ServiceError(f"{cause}; {failures.total():,} songs are unknown, so run this again")
    return _outcome(tally)


def _tracks(folder: Path, config: MarketConfig) -> pd.DataFrame:
    if (file := find_table(folder, "tracks")) is None:
        raise InputError(f"{folder}: no tracks table; run `ipocast import charts` first")
    return read_table(file, "tracks", config).reindex(
        columns=["track_id", "title", "artist", *LYRICS]
    )


def _songs(path: Path, config: MarketConfig) -> pd.DataFrame:
    if path.suffix.lower() == ".txt":
        artist, _, title = path.stem.partition(" - ")
        lyrics = decode(read_bytes(path), path, config.encoding)
        return pd.DataFrame([[path.stem, title, artist, lyrics]], columns=list(_SCHEMA.columns))
    sheet = read_sheet(path, headings_of(_SCHEMA), config.encoding)
    rows = check_rows(sheet, _SCHEMA, config, "lyrics").reported()
    if "track_id" not in rows and not {"title", "artist"} <= set(rows):
        raise InputError(f"{path}: needs a track_id column, or title and artist")
    return rows


def _name(title: str, artist: str) -> str:
    return f"{simplify(artist.split(',')[0])} {simplify(bare_title(title))}"


def _score(lyrics: str | None, lexicon: Lexicon, tally: Counter[str]) -> Score | None:
    score = lexicon.score(lyrics) if lyrics else None
    tally["scored" if score else "too short or not English" if lyrics else "without lyrics"] += 1
    return score


def _save(folder: Path, scores: dict[str, Score]) -> None:
    rows = [(track_id, *score) for track_id, score in scores.items()]
    update_table(folder, "tracks", pd.DataFrame(rows, columns=["track_id", *LYRICS]))


def _outcome(tally: Counter[str]) -> str:
    counts = {"scored": 0, **tally}
    return "songs: " + ", ".join(f"{count:,} {outcome}" for outcome, count in counts.items())
