"""The detector's linear member, on word and character n-grams. It learns a rare label from a
few dozen posts, where an encoder does not."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from polarlens.detector.objective import importance, known_labels
from polarlens.lexicon.terms import words

# Hashed, so that a model folder holds no piece of a post. Stored models depend on these settings.
_HASHING = {"n_features": 2**18, "alternate_sign": False, "norm": None}
_VIEWS = [
    HashingVectorizer(tokenizer=words, token_pattern=None, ngram_range=(1, 2), **_HASHING),
    HashingVectorizer(analyzer="char_wb", ngram_range=(2, 5), **_HASHING),
]


@dataclass(frozen=True)
class Ngrams:
    idf: NDArray[np.float32]  # views by features
    coefficients: NDArray[np.float32]  # features of all views by labels
    intercepts: NDArray[np.float32]

    def logits(self, texts: Iterable[str]) -> NDArray[np.float64]:
        return np.asarray(_tf_idf(_counts(texts), self.idf) @ self.coefficients + self.intercepts)


def fit_ngrams(posts: pd.DataFrame, labels: list[str]) -> Ngrams:
    counts = _counts(posts["text"])
    occurs_in = np.stack([view.getnnz(axis=0) for view in counts])
    # An unseen n-gram counts for nothing, or it would dilute the known ones beside it.
    idf = ((np.log((1 + len(posts)) / (1 + occurs_in)) + 1) * (occurs_in > 0)).astype(np.float32)
    seen = np.flatnonzero(idf)
    features = _tf_idf(counts, idf)[:, seen]
    known = known_labels(posts, labels)
    weights = importance(known, posts["weight"], balance=1)
    coefficients = np.zeros((idf.size, len(labels)), np.float32)
    intercepts = np.zeros(len(labels), np.float32)
    for column, label in enumerate(labels):
        rows = known[label].notna().to_numpy()
        if known[label].nunique() == 2:
            model = LogisticRegression(C=10, max_iter=1000)
            model.fit(features[rows], known[label][rows], weights[label][rows])
            coefficients[seen, column], intercepts[column] = model.coef_[0], model.intercept_[0]
    return Ngrams(idf, coefficients, intercepts)


def _counts(texts: Iterable[str]) -> list[Any]:
    texts = list(texts)
    return [view.transform(texts) for view in _VIEWS]


def _tf_idf(counts: list[Any], idf: NDArray[np.float32]) -> Any:
    views = [normalize(view.log1p().multiply(row)) for view, row in zip(counts, idf, strict=True)]
    return sparse.hstack(views, format="csr")
