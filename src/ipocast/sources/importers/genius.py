"""Lyrics from Genius. Its API has none, so they are read from the song's page, and never cached."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from html.parser import HTMLParser

from ipocast.market.schemas import simplify
from ipocast.market.sheets import decode
from ipocast.sources.http import Client, NotFoundError, Service, ServiceError


@contextmanager
def lyrics_from_genius(
    token: str, api_url: str, pages_url: str, wait_scale: float = 1
) -> Iterator[Callable[[str, str], str | None]]:
    """Yield a function from title and artist to lyrics, or to None if Genius has none."""
    api = Service("Genius", api_url, calls=4, headers={"Authorization": f"Bearer {token}"})
    pages = Service("Genius", pages_url, calls=2)
    with Client(api, None, wait_scale) as search, Client(pages, None, wait_scale) as site:

        def lyrics(title: str, artist: str) -> str | None:
            query = {"q": f"{bare_title(title)} {artist.split(',')[0]}"}
            path = search.get("/search", lambda body: _song_path(body, title, artist), params=query)
            try:
                return site.get(path, _lyrics_on) if path else None
            except NotFoundError:
                return None

        yield lyrics


def bare_title(title: str) -> str:
    """A title without `(feat. X)` or `- Remastered`."""
    return re.sub(r"(?i)\s*[(\[](feat|ft|with|from)\b.*| - .*", "", title) or title


def _song_path(body: bytes, title: str, artist: str) -> str | None:
    """The page of this very song. Translations and covers can rank above it."""
    artists = {simplify(name) for name in (artist, *re.split(",|&", artist))}
    try:
        for hit in json.loads(body)["response"]["hits"]:
            song = hit["result"]
            by = song["primary_artist"]["name"]
            if (
                simplify(bare_title(song["title"])) == simplify(bare_title(title))
                and artists & {simplify(name) for name in (by, *re.split(",|&", by))}
                and not song.get("instrumental")
            ):
                return "/" + str(song["path"]).lstrip("/")
    except (KeyError, TypeError) as error:
        raise ServiceError("a search reply of an unknown shape") from error
    return None


def _lyrics_on(page: bytes) -> str | None:
    html = decode(page, "Genius", "utf-8")
    parser = _LyricsParser()
    parser.feed(html)
    if parser.parts:
        return "".join(parser.parts)
    if "LyricsPlaceholder" in html:  # an instrumental, or not yet transcribed
        return None
    raise ServiceError("a page without lyrics, probably a block")


class _LyricsParser(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._open: list[str] = []  # the role of each enclosing div

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "div":
            given = dict(attrs)
            if (
                "LyricsHeader" in (given.get("class") or "")
                or "data-exclude-from-selection" in given
            ):
                self._open.append("aside")
            else:
                self._open.append("lyrics" if given.get("data-lyrics-container") == "true" else "")
        if tag in ("div", "br"):
            self.handle_data("\n")

    def handle_endtag(self, tag: str) -> None:
        if tag == "div" and self._open:
            self._open.pop()

    def handle_data(self, data: str) -> None:
        if "lyrics" in self._open and "aside" not in self._open:
            self.parts.append(data)
