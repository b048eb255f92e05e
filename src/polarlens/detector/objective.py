"""What a detector's members learn: P(polarized), and P(label given polarized) for its kinds."""

import pandas as pd

from polarlens.corpus.labels import POLARIZATION, gated


def known_labels(posts: pd.DataFrame, labels: list[str]) -> pd.DataFrame:
    """The labels, NaN where a post says nothing about them: a type or manifestation of a post
    that is not polarized, or a label that was left blank."""
    known = posts.reindex(columns=labels).astype(float)
    for label in gated(labels):
        known[label] = known[label].where(known[POLARIZATION] == 1)
    return known


def label_rates(known: pd.DataFrame) -> pd.Series:
    """Smoothed, so that a label that never or always occurs has finite odds."""
    return (known.sum() + 0.5) / (known.count() + 1)


def importance(known: pd.DataFrame, post_weights: pd.Series, balance: float) -> pd.DataFrame:
    """Each target's weight. With `balance` 1 a label's two classes weigh the same in total;
    with 0, as they come. A post's own weight applies to polarization alone."""
    rates = label_rates(known)
    weights = known * (0.5 / rates) ** balance + (1 - known) * (0.5 / (1 - rates)) ** balance
    if POLARIZATION in weights:
        weights[POLARIZATION] *= post_weights
    return weights.fillna(0)
