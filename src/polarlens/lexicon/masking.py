"""Hide lexicon terms from a model."""

from collections.abc import Container
from random import Random

from polarlens.lexicon.blind import BLIND
from polarlens.lexicon.terms import find_terms


def mask_terms(text: str, terms: Container[str], rate: float, random: Random) -> str:
    """Replace each match by one token, with probability `rate`."""
    for match in reversed(list(find_terms(text, terms))):
        if random.random() < rate:
            text = text[: match.start] + BLIND + text[match.end :]
    return text
