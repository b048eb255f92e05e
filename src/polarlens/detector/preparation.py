"""Do all of a detector's work that precedes its encoders: clean, check and cut the posts.

It holds none of the encoders' weights, so that other processes can do it while a GPU scores.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import emoji

from polarlens.corpus.text import WORD, bare, clean_post
from polarlens.detector.ngrams import Ngrams
from polarlens.detector.status import HAS_SCORE, Status, is_foreign
from polarlens.detector.windows import Floats, Windows
from polarlens.readers.posts import is_deleted
from polarlens.readers.records import MAX_POST_CHARACTERS
from polarlens.transformer.inference.tokens import Tokens

# This much of a post tells its language, and is all that a detector without windows reads.
BEGINNING = 10_000


class Pieces(NamedTuple):
    """The windows of some posts. One that recurs is scored only once."""

    texts: list[str]  # the distinct windows
    ngram_logits: Floats  # a row for each of them
    order: list[int]  # the index among them of each window of each post
    counts: list[int]  # the number of windows of each post


class Prepared(NamedTuple):
    order: list[int]  # each post's index among the distinct posts
    statuses: list[Status]  # of those
    pieces: Pieces  # of the ones whose status has a score


@dataclass(frozen=True)
class Preparation:
    tokens: list[Tokens]
    ngrams: Ngrams
    lowercase: bool
    written_in: list[str]
    windows: Windows | None

    def prepared(self, texts: Iterable[str], any_language: bool) -> Prepared:
        order, raw = _distinct(texts)
        posts = list(map(self.as_read, raw))
        languages = [] if any_language else self.written_in
        statuses = [self._status(*pair, languages) for pair in zip(raw, posts, strict=True)]
        scored = (post for post, status in zip(posts, statuses, strict=True) if status in HAS_SCORE)
        return Prepared(order, statuses, self.pieces(scored))

    def as_read(self, text: str) -> str:
        """Return the author's own words, in their own letter case."""
        return bare(clean_post(text[: self._reach]))

    def pieces(self, posts: Iterable[str]) -> Pieces:
        """Cut posts that come from `as_read` into windows, and score those with the n-grams."""
        cased = map(self._cased, posts)
        cut = [self.windows.of(post, self._overflows) if self.windows else [post] for post in cased]
        order, texts = _distinct(chain(*cut))
        return Pieces(texts, self.ngrams.logits(texts), order, list(map(len, cut)))

    def _status(self, raw: str, post: str, languages: list[str]) -> Status:
        if is_deleted(raw):
            return Status.DELETED
        if not WORD.search(post):
            return Status.EMPTY
        if is_foreign(post[:BEGINNING] if raw.isascii() else _without_emoji(raw), languages):
            return Status.OTHER_LANGUAGE
        cut_off = not self.windows and self._overflows(self._cased(post))
        return Status.SHORTENED if cut_off or len(raw) > self._reach else Status.SCORED

    @property
    def _reach(self) -> int:
        return MAX_POST_CHARACTERS if self.windows else BEGINNING

    def _cased(self, post: str) -> str:
        return post.lower() if self.lowercase else post

    def _overflows(self, post: str) -> bool:
        return any(tokens.overflows(post) for tokens in self.tokens)


def _without_emoji(raw: str) -> str:
    """Clean a post without spelling out its emoji, whose English names would hide its language."""
    return bare(clean_post(emoji.replace_emoji(raw[:BEGINNING], " ")))


def _distinct(texts: Iterable[str]) -> tuple[list[int], list[str]]:
    """Return each text's index among the distinct texts, and those, to score a repost only once."""
    places: dict[str, int] = {}
    return [places.setdefault(text, len(places)) for text in texts], list(places)
