"""The statuses of a post, and the language checks that decide `other_language`."""

from collections import Counter
from collections.abc import Collection, Iterable
from enum import StrEnum
from functools import cache
from typing import Any

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from polarlens.corpus.text import words

MIN_SHARE = 0.03
SURE = 0.9
# A few words fit many languages, so another one must be both likely and far likelier.
MIN_PROBABILITY = 0.3
MIN_ODDS = 30
# Slang and names look foreign, so the odds must be ten times higher for each word short of these.
FEW_WORDS = 4


class Status(StrEnum):
    SCORED = "scored"
    SHORTENED = "shortened"  # scored, but an encoder read only its beginning
    EMPTY = "empty"
    DELETED = "deleted"
    OTHER_LANGUAGE = "other_language"


HAS_SCORE = [Status.SCORED, Status.SHORTENED]


@cache
def identifier() -> Any:
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def languages_of(texts: Iterable[str]) -> list[str]:
    """Return the codes of the languages that a corpus is written in, the commonest first."""
    guesses = [identifier().classify(text) for text in texts]
    ((commonest, _),) = Counter(language for language, _ in guesses).most_common(1)
    sure = Counter(language for language, probability in guesses if probability > SURE)
    others = [language for language, n in sure.most_common() if n >= MIN_SHARE * len(guesses)]
    return list(dict.fromkeys([commonest, *others]))


def is_foreign(text: str, languages: Collection[str]) -> bool:
    # Most posts end here, which spares them the ranking of every language.
    if not languages or identifier().classify(text)[0] in languages:
        return False
    ranked = identifier().rank(text)
    best, own = ranked[0][1], max(chance for code, chance in ranked if code in languages)
    # Close relatives share out the probability, as the varieties of Arabic do.
    likely = sum(chance for _, chance in ranked[:3]) > MIN_PROBABILITY
    return bool(likely and best > MIN_ODDS * 10 ** max(0, FEW_WORDS - len(words(text))) * own)
