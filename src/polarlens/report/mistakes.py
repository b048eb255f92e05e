"""The detectors' errors on validation, told by counts, shared words and ids, never by a post."""

from collections import Counter
from collections.abc import Iterable

import pandas as pd

from polarlens.corpus.labels import POLARIZATION
from polarlens.corpus.normalize import LINK, MENTION
from polarlens.evaluation.entries import Entry
from polarlens.lexicon.content import has_content
from polarlens.lexicon.terms import words
from polarlens.report.page import Section

MIN_POSTS_WITH_WORD = 3
WORDS_SHOWN = 4


def mistakes(detectors: Iterable[Entry]) -> Section:
    rows = []
    for entry in detectors:
        posts = entry.parts["validation"]
        decisions, probabilities = entry.decisions.loc[posts.index], entry.probabilities
        for label in decisions:
            missed, false = posts[label] > decisions[label], posts[label] < decisions[label]
            distance = (probabilities.loc[posts.index, label] - posts[label]).abs()[missed | false]
            rows.append(
                {
                    "Label": f"{entry.language} {label}",
                    "Posts": posts[label].sum(),
                    "Missed": missed.sum(),
                    "False alarms": false.sum(),
                    "Errors from polarization": (
                        (missed | false) & (posts[POLARIZATION] != decisions[POLARIZATION])
                    ).sum(),
                    "Words in misses": typical_words(posts["text"], missed) or None,
                    "Words in false alarms": typical_words(posts["text"], false) or None,
                    "Worst error": distance.idxmax() if len(distance) else None,
                }
            )
    note = (
        "For each label: the validation posts that have it, the two kinds of error, and how many "
        "errors fall on a post whose polarization was wrong too. The words are those most "
        f"over-represented in the errors, each in {MIN_POSTS_WITH_WORD} posts or more. Look an id "
        "up in data/split."
    )
    return Section("The detectors' errors", note, rows)


def typical_words(texts: pd.Series, chosen: pd.Series) -> str:
    everywhere, inside = _posts_by_word(texts), _posts_by_word(texts[chosen])
    excess = {
        word: (count - chosen.mean() * everywhere[word]) / everywhere[word] ** 0.5
        for word, count in sorted(inside.items())
        if count >= MIN_POSTS_WITH_WORD
    }
    ranked = sorted((word for word in excess if excess[word] > 0), key=lambda word: -excess[word])
    return ", ".join(ranked[:WORDS_SHOWN])


def _posts_by_word(texts: pd.Series) -> Counter[str]:
    stand_ins = set(words(f"{LINK} {MENTION}"))
    found = (word for text in texts for word in set(words(text)) - stand_ins)
    return Counter(filter(has_content, found))
