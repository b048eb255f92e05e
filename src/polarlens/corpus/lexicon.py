"""Build the lexicon of terms that go with the polarized label; find and mask them in posts."""

from collections import Counter
from collections.abc import Container, Iterator
from math import log2
from random import Random
from typing import NamedTuple

import pandas as pd

from polarlens.corpus.labels import POLARIZATION
from polarlens.corpus.settings import Lexicon
from polarlens.corpus.text import BLIND, WORD, words

# POLAR's English has lost most of its apostrophes.
_FUNCTION_WORDS = {"dont", "hes", "im", "just", "let", "shes", "theyre"}
# In English, more than this share of a corpus's words are English stop words.
_ENGLISH_SHARE = 0.25
_COMMON_WORDS = 100


class Match(NamedTuple):
    term: str
    start: int
    end: int


def spaced(text: str) -> str:
    """Return a text's words between single spaces, so that a substring is a run of whole words."""
    return f" {' '.join(words(text))} "


def contains(text: str, term: str) -> bool:
    return f" {term} " in spaced(text)


def find_terms(text: str, terms: Container[str]) -> Iterator[Match]:
    """Yield whole-word matches from left to right, without overlap, preferring bigrams."""
    found = list(WORD.finditer(text))
    at = 0
    while at < len(found):
        for span in (found[at : at + 2], found[at : at + 1]):
            if (term := " ".join(word[0].lower() for word in span)) in terms:
                yield Match(term, span[0].start(), span[-1].end())
                break
        at += len(span)


def has_content(term: str, common: Container[str] = ()) -> bool:
    """Return whether a term has no English stop word and no `common` one, as "is just" has."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS  # slow, and seldom needed

    lists = (ENGLISH_STOP_WORDS, _FUNCTION_WORDS, common)
    return not any(word in stop_words for word in term.split() for stop_words in lists)


def common_words(posts: pd.DataFrame) -> set[str]:
    """Return the stop words of a corpus that is not English: the commonest words of calm posts."""
    counts = _count(posts.loc[posts[POLARIZATION] == 0, "text"], 1)
    in_english = sum(count for word, count in counts.items() if not has_content(word))
    if in_english > _ENGLISH_SHARE * counts.total():
        return set()
    return {word for word, _ in counts.most_common(_COMMON_WORDS)}


def build_lexicon(posts: pd.DataFrame, settings: Lexicon) -> pd.DataFrame:
    """Return the terms whose PMI with the polarized label exceeds the threshold, strongest first.

    It counts occurrences, not posts, and takes p(polarized) per n-gram order: this is what
    gives the paper's tables, although its text says otherwise.
    """
    rows = []
    for order in (1, 2):
        total = _count(posts["text"], order)
        polarized = _count(posts.loc[posts[POLARIZATION] == 1, "text"], order)
        odds_against = total.total() / max(polarized.total(), 1)
        for term, count in polarized.items():
            pmi = log2(count / total[term] * odds_against)
            if total[term] >= settings.min_count and pmi > settings.threshold:
                rows.append((term, pmi, count, total[term]))
    lexicon = pd.DataFrame(rows, columns=["term", "pmi", "polarized_count", "total_count"])
    return lexicon.sort_values(["pmi", "term"], ascending=[False, True], ignore_index=True)


def _count(texts: pd.Series, order: int) -> Counter[str]:
    return Counter(
        " ".join(tokens[at : at + order])
        for tokens in map(words, texts)
        for at in range(len(tokens) - order + 1)
    )


def mask_terms(text: str, terms: Container[str], rate: float, random: Random) -> str:
    """Replace each match with the `BLIND` token, with probability `rate`."""
    for match in reversed(list(find_terms(text, terms))):
        if random.random() < rate:
            text = text[: match.start] + BLIND + text[match.end :]
    return text


def lexicon_terms(posts: pd.DataFrame, settings: Lexicon) -> set[str]:
    return set(build_lexicon(posts, settings)["term"])


def holds_term(texts: pd.Series, terms: Container[str]) -> pd.Series:
    return texts.map(lambda text: any(find_terms(text, terms))).astype(bool)
