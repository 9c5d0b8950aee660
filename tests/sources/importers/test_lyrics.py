import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest

from ipocast.core.errors import InputError
from ipocast.sources.importers.genius import lyrics_from_genius
from ipocast.sources.importers.lexicon import clean, read_lexicon
from ipocast.sources.importers.lyrics import score_unscored

LEXICONS = {
    "nrc1": "Word\tValence\tArousal\nsun\t1.000\t0.5\nnull\t0\t0.25\ntrue\t0.5\t0\n",
    "nrc2": "term\tvalence\tarousal\nsun\t1.000\t0.000\nnull\t-1\t-0.5\ntrue\t0\t-1\n",
    "warriner": ",Word,V.Mean.Sum,V.SD.Sum,A.Mean.Sum\n1,sun,9,1,5\n2,null,1,1,3\n3,TRUE,5,1,1\n",
}
SUNNY, GLOOMY = "You are the sun, my sun, oh, my\n" * 5, "It is null\n" * 10


@pytest.fixture
def lexicon(file):
    return file("lexicon.txt", LEXICONS["nrc2"])


@pytest.fixture
def tracks(folder):
    folder.mkdir()
    rows = 'a,Sunny (feat. Bob),"Ann, Bob"\nb,Gloomy,Cy\nc,Unknown,Di\n'
    (folder / "tracks.csv").write_text("track_id,title,artist\n" + rows)


def valences(table):
    return table("tracks")["lyric_valence"].fillna(-1).tolist()


@pytest.mark.parametrize("layout", LEXICONS)
def test_lexicons_share_one_scale_and_keep_odd_words(file, layout):
    scores = read_lexicon(file("lexicon.txt", LEXICONS[layout])).scores
    assert scores == {"sun": (1, 0.5), "null": (0, 0.25), "true": (0.5, 0)}


def test_an_unknown_scale_is_refused(file):
    with pytest.raises(InputError, match="scores run from 0 to 80"):
        read_lexicon(file("lexicon.csv", "word,valence,arousal\nsun,80,0\n"))


def test_scraped_debris_is_not_lyrics():
    text = (
        "12 ContributorsTranslationsDeutschSun Lyrics[Verse 1: Ann]\nI\u2019m runnin'\n"
        "See Ann LiveGet tickets as low as $40You might also likeHome7Embed"
    )
    assert clean(text) == ["i'm", "running", "home"]


def test_scores_use_phrases_and_lemmas_of_english_songs(file):
    words = "word,valence,arousal\ngive,1,1\ngive up,0,0.5\nrun,0.5,0.25\n"
    lexicon = read_lexicon(file("lexicon.csv", words))
    assert lexicon.score("I give up and running " * 5) == (0.25, 0.375)
    assert lexicon.score("I give up") is None
    assert lexicon.score("quiero run contigo " * 20) is None


def test_files_leave_scores_and_no_text(tracks, run, file, lexicon, folder, table):
    songs = file("songs.csv", f'title,artist,lyrics\nSunny,Ann,"{SUNNY}"\nOther,Eve,"{SUNNY}"\n')
    result = run("lyrics", songs, file("b.txt", GLOOMY), "--lexicon", lexicon)
    assert result.stdout == "songs: 2 scored, 1 not in tracks\n"
    assert valences(table) == [1, 0, -1]
    assert not any("my sun" in path.read_text() for path in folder.iterdir())


def page(lyrics):
    header = '<div class="LyricsHeader__Box"><div>null null null</div></div>'
    body = lyrics.replace("\n", "<br/>")
    return f'<div>null</div><div data-lyrics-container="true">{header}<a>{body}</a></div>'


@pytest.fixture
def server():
    """A stand-in for Genius, whose search ranks a translation first."""
    pages = {"/Sunny": page(SUNNY), "/Gloomy": page(GLOOMY), "/wrong": page(GLOOMY)}
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            url, token = urlsplit(self.path), self.headers.get("Authorization")
            asked.append((url.path, token))
            body = pages.get(url.path)
            if url.path == "/search":
                title, artist = parse_qs(url.query)["q"][0].split()
                songs = [("Translations", "/wrong"), (artist, f"/{title}")]
                hits = [
                    {"result": {"title": title, "primary_artist": {"name": by}, "path": path}}
                    for by, path in songs
                ]
                body = json.dumps({"response": {"hits": hits}})
            refused = url.path == "/search" and token != "Bearer secret"
            self.send_response(401 if refused else 200 if body else 404)
            self.end_headers()
            self.wfile.write((body or "").encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{http.server_port}", pages, asked
        http.shutdown()


def test_a_blocked_page_is_a_failure_and_a_rerun_asks_for_the_rest(
    tracks, server, lexicon, folder, table
):
    url, pages, asked = server

    def score():
        with lyrics_from_genius("secret", url, url, wait_scale=0) as lyrics_of:
            return score_unscored(folder, lyrics_of, read_lexicon(lexicon))

    pages["/Gloomy"] = "<html>Are you human?</html>"
    with pytest.raises(InputError, match="probably a block; 1 songs are unknown"):
        score()
    assert valences(table) == [1, -1, -1]
    pages["/Gloomy"] = page(GLOOMY)
    assert score() == "songs: 1 scored, 1 without lyrics"
    assert valences(table) == [1, 0, -1]
    assert asked.count(("/Sunny", None)) == 1


def test_genius_needs_a_good_token(tracks, server, run, lexicon, monkeypatch):
    url, _, asked = server
    monkeypatch.setenv("IPOCAST_GENIUS_API_URL", url)
    monkeypatch.setenv("IPOCAST_GENIUS_URL", url)
    for token, cause in (("", "needs an API token"), ("stale", "HTTP 401")):
        monkeypatch.setenv("GENIUS_ACCESS_TOKEN", token)
        with pytest.raises(InputError, match=cause):
            run("lyrics", "--genius", "--lexicon", lexicon)
    assert asked == [("/search", "Bearer stale")]
