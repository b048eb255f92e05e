"""Fit the detector's linear member."""

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from polarlens.detector.ngrams import Ngrams, count_ngrams, tf_idf
from polarlens.detector.objective import importance, known_labels


def fit_ngrams(posts: pd.DataFrame, labels: list[str]) -> Ngrams:
    counts = count_ngrams(posts["text"])
    occurs_in = np.stack([view.count_nonzero(axis=0) for view in counts])
    # An unseen n-gram counts for nothing, or it would dilute the known ones beside it.
    idf = ((np.log((1 + len(posts)) / (1 + occurs_in)) + 1) * (occurs_in > 0)).astype(np.float32)
    seen = np.flatnonzero(idf)
    features = tf_idf(counts, idf)[:, seen].astype(float)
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
