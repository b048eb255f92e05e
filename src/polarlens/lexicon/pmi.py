"""The unigrams and bigrams that go with the polarized label."""

from collections import Counter
from math import log2

import pandas as pd

from polarlens.corpus.labels import POLARIZATION
from polarlens.lexicon.settings import Lexicon
from polarlens.lexicon.terms import words


def build_lexicon(posts: pd.DataFrame, settings: Lexicon) -> pd.DataFrame:
    """Terms whose PMI with the polarized label exceeds the threshold, strongest first.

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
