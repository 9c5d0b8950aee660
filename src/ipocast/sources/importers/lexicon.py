"""A user's lexicon of valence and arousal, and the scoring of lyrics with it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from ipocast.core.errors import InputError
from ipocast.market.cells import headings_of
from ipocast.market.config import MarketConfig
from ipocast.market.rows import check_rows
from ipocast.market.schemas import Column, Schema, simplify
from ipocast.market.sheets import read_sheet

MIN_WORDS = 10  # found in the lexicon
MIN_ENGLISH = 0.15  # the share of words that are in _ENGLISH; English lyrics have about 0.3

Score = tuple[float, float]  # valence and arousal, from 0 to 1

_SCHEMA = Schema(
    {
        "word": Column("label", "value", ("term",)),
        "valence": Column("number", "value", ("V.Mean.Sum",)),
        "arousal": Column("number", "value", ("A.Mean.Sum",)),
    },
    key=("word",),
    unique=False,
)
_LONGEST_PHRASE = 3
_ENGLISH = re.compile(
    r"(?:the|and|you|your|i|it|to|my|of|that|is|in|on|for|with|we|be|but|all|when|what|this|just"
    r"|like|not|don|can|are|was|she|he|they|have|got|know)(?:'\w+)?"
)
# Lexicons list lemmas: each ending, and what may stand in its place.
_ENDINGS = (
    ("'s", ""), ("ies", "y"), ("ied", "y"), ("s", ""), ("es", ""), ("ed", "e"), ("ed", ""),
    ("ing", "e"), ("ing", ""),
)  # fmt: skip
_DEBRIS = re.compile(
    r"\A\s*\d+ Contributors?.*? Lyrics|\[[^\]\n]*\]|You might also like"
    r"|See [^\n]*? LiveGet tickets as low as \$\d+|\d*Embed\s*\Z"
)


@dataclass(frozen=True)
class Lexicon:
    scores: Mapping[str, Score]

    def score(self, lyrics: str) -> Score | None:
        """The mean over the words found, or None if the song is too short or not in English."""
        words = clean(lyrics)
        english = sum(bool(_ENGLISH.fullmatch(word)) for word in words)
        found = list(self._look_up(words))
        if len(found) < MIN_WORDS or english < MIN_ENGLISH * len(words):
            return None
        valence, arousal = zip(*found, strict=True)
        return round(fmean(valence), 4), round(fmean(arousal), 4)

    def _look_up(self, words: list[str]) -> Iterator[Score]:
        at = 0
        while at < len(words):
            phrases = [" ".join(words[at : at + n]) for n in range(_LONGEST_PHRASE, 0, -1)]
            term = next((t for t in (*phrases, *_lemmas(words[at])) if t in self.scores), "")
            if term:
                yield self.scores[term]
            at += term.count(" ") + 1


def clean(lyrics: str) -> list[str]:
    """The sung words in lower case, without headings or the debris of scraped pages."""
    text = _DEBRIS.sub(" ", lyrics).lower().replace("\u2019", "'")
    return re.findall(r"[^\W\d_]+(?:'[^\W\d_]+)?", re.sub(r"\Bin'(?!\w)", "ing", text))


def _lemmas(word: str) -> Iterator[str]:
    for ending, instead in _ENDINGS:
        stem = word.removesuffix(ending)
        if stem != word and len(stem + instead) >= 3:
            yield stem + instead
            if ending in ("ed", "ing") and not instead and stem[-1] == stem[-2]:
                yield stem[:-1]


def read_lexicon(path: Path) -> Lexicon:
    """Read NRC-VAD 1 (0 to 1), NRC-VAD 2 (-1 to 1) or Warriner (1 to 9), onto one scale."""
    sheet = read_sheet(path, headings_of(_SCHEMA))
    rows = check_rows(sheet, _SCHEMA, MarketConfig(name="lexicon"), "lexicon").reported()
    if rows.empty:
        raise InputError(f"{path}: no words below the header")
    scores = rows.groupby("word").mean()
    least, most = scores.min(axis=None), scores.max(axis=None)
    signed = least < 0 or "term" in map(simplify, sheet.cells.columns)
    low, high = (1, 9) if most > 1 else (-1, 1) if signed else (0, 1)
    if least < low or most > high:
        raise InputError(
            f"{path}: scores run from {least:g} to {most:g}; expected 0 to 1, -1 to 1 or 1 to 9"
        )
    scaled = (scores - low) / (high - low)
    return Lexicon({word: (valence, arousal) for word, valence, arousal in scaled.itertuples()})
