"""What a word is, and where lexicon terms stand in a post."""

from collections.abc import Container, Iterator
from typing import NamedTuple

import regex

# Unlike `re`, `regex` keeps combining marks inside a word, as Indic scripts need. In a script
# without spaces each character counts as a word, so that bigrams find most real ones.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Khmer}\p{Lao}\p{Myanmar}\p{Thai}]"
_WORD = regex.compile(rf"(?V1)[\w&&{_UNSPACED}]\p{{M}}*|[\w--{_UNSPACED}]+")


class Match(NamedTuple):
    term: str
    start: int
    end: int


def words(text: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(text)]


def contains(text: str, term: str) -> bool:
    return f" {term} " in f" {' '.join(words(text))} "


def find_terms(text: str, terms: Container[str]) -> Iterator[Match]:
    """Whole-word matches from left to right, without overlap; a bigram wins over its first word."""
    found = list(_WORD.finditer(text))
    at = 0
    while at < len(found):
        for span in (found[at : at + 2], found[at : at + 1]):
            if (term := " ".join(word[0].lower() for word in span)) in terms:
                yield Match(term, span[0].start(), span[-1].end())
                break
        at += len(span)
