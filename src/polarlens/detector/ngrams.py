"""The detector's linear component, on word and character n-grams. It learns rare labels well."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any, Self

import mmh3
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from polarlens.corpus.text import words

# Hashed, so that a model folder holds no piece of a post. Stored models depend on these features,
# which are those of scikit-learn's HashingVectorizer; that is slower, and slow to import.
VIEWS, FEATURES = 2, 2**18
CHARACTERS = range(2, 6)


@dataclass(frozen=True)
class Ngrams:
    idf: NDArray[np.float32]  # views by features
    coefficients: NDArray[np.float32]  # features of all views by labels
    intercepts: NDArray[np.float32]

    def logits(self, texts: Iterable[str]) -> NDArray[np.float64]:
        features = tf_idf(count_ngrams(texts), self.idf)
        return np.asarray(features @ self.coefficients + self.intercepts, np.float64)

    def tensors(self) -> dict[str, NDArray[Any]]:
        """Return the model as it is stored: only the features that it uses, in 16 bits."""
        used = np.flatnonzero(self.idf).astype(np.int32)
        values = {"idf": self.idf.ravel()[used], "coefficients": self.coefficients[used]}
        halved = {name: array.astype(np.float16) for name, array in values.items()}
        return halved | {"used": used, "intercepts": self.intercepts}

    @classmethod
    def from_tensors(cls, tensors: dict[str, NDArray[Any]]) -> Self:
        """Build the model from `tensors`. Those of format 2 have no `used`, and all features."""
        used, intercepts = tensors.get("used", slice(None)), tensors["intercepts"]
        idf = np.zeros(VIEWS * FEATURES, np.float32)
        coefficients = np.zeros((len(idf), len(intercepts)), np.float32)
        idf[used], coefficients[used] = tensors["idf"].ravel(), tensors["coefficients"]
        return cls(idf.reshape(VIEWS, FEATURES), coefficients, intercepts)


def count_ngrams(texts: Iterable[str]) -> list[Any]:
    """Count n-grams per text in two views: words and word pairs, and characters within words."""
    lower = [text.lower() for text in texts]
    of_words = [_hashes([*found, *map(" ".join, pairwise(found))]) for found in map(words, lower)]
    # Words recur, so each is hashed once.
    known: dict[str, int] = {}
    spaced = [[known.setdefault(word, len(known)) for word in text.split()] for text in lower]
    pieces = _counts([_hashes(_pieces(word)) for word in known], FEATURES)
    of_characters = (_counts(spaced, len(known)) @ pieces).sorted_indices()
    return [_counts(of_words, FEATURES), of_characters]


def tf_idf(counts: list[Any], idf: NDArray[np.float32]) -> Any:
    views = []
    for view, weights in zip(counts, idf, strict=True):
        view = view.log1p()
        view.data *= weights[view.indices]
        lengths = np.sqrt(view.power(2).sum(axis=1))
        view.data /= np.repeat(np.where(lengths, lengths, 1), np.diff(view.indptr))
        views.append(view)
    return sparse.hstack(views, format="csr")


def _pieces(word: str) -> list[str]:
    word = f" {word} "
    return [word[at : at + size] for size in CHARACTERS for at in range(len(word) - size + 1)]


def _hashes(ngrams: list[str]) -> list[int]:
    return [abs(mmh3.hash(ngram.encode())) % FEATURES for ngram in ngrams]


def _counts(rows: list[list[int]], width: int) -> Any:
    columns, ends = np.fromiter(chain(*rows), np.int32), np.cumsum([0, *map(len, rows)])
    counts = sparse.csr_array(
        (np.ones(len(columns), np.float32), columns, ends), (len(rows), width)
    )
    counts.sum_duplicates()
    return counts
