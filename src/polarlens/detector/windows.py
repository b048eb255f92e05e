"""Read a long post in windows, and pool their scores so that length alone raises none."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import regex
from numpy.typing import NDArray

from polarlens.corpus.labels import POLARIZATION, gated

Floats = NDArray[np.float64]

_SENTENCE_ENDS = regex.compile(r"""\p{STerm}++["')]*+ |[\u3002\uff01\uff1f]++""")
_SPACES = regex.compile(" ")


@dataclass(frozen=True)
class Windows:
    """How a detector reads long posts.

    A post's odds are the sum of its windows' odds, divided by their number to the power of
    `penalty`. With 1 that is their mean, so one hostile window stands out from calm ones, and
    more of the same changes nothing.
    """

    characters: int
    penalty: float = 1.0

    def of(self, post: str, overflows: Callable[[str], bool]) -> list[str]:
        """Halve a post, between sentences if it can, until every piece fits the encoders."""
        if len(post) < 2 or (len(post) <= self.characters and not overflows(post)):
            return [post]
        at = _near_the_middle(post)
        halves = filter(None, (post[:at].strip(), post[at:].strip()))
        return list(dict.fromkeys(piece for half in halves for piece in self.of(half, overflows)))

    def pooled(self, log_odds: Floats, counts: Sequence[int], labels: list[str]) -> Floats:
        """Return a row for each post, from `counts` consecutive rows of its windows' log-odds."""
        starts = np.cumsum([0, *counts[:-1]])
        totals = np.logaddexp.reduceat(log_odds, starts)
        pooled = totals - self.penalty * np.log(counts)[:, None]
        if (kinds := np.isin(labels, gated(labels))).any():
            # The windows say what kind of polarization it is, as far as each is the polarized one.
            at = labels.index(POLARIZATION)
            shares = np.exp(log_odds[:, at] - np.repeat(totals[:, at], counts))
            pooled[:, kinds] = np.add.reduceat(shares[:, None] * log_odds[:, kinds], starts)
        return pooled


def _near_the_middle(post: str) -> int:
    middle, margin = len(post) // 2, len(post) // 6
    for breaks in (_SENTENCE_ENDS, _SPACES):
        if ends := [found.end() for found in breaks.finditer(post, margin, len(post) - margin - 1)]:
            return min(ends, key=lambda end: abs(end - middle))
    return middle
