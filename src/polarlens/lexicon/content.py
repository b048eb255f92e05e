"""Which English terms say something."""

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

# POLAR's English has lost most of its apostrophes.
_FUNCTION_WORDS = ENGLISH_STOP_WORDS | {"dont", "hes", "im", "just", "let", "shes", "theyre"}


def has_content(term: str) -> bool:
    """True of "radical left"; not of "is just", which names nothing."""
    return _FUNCTION_WORDS.isdisjoint(term.split())
