"""The targets and weights for learning P(polarized) and P(label given polarized)."""

import pandas as pd

from polarlens.corpus.labels import POLARIZATION, gated


def known_labels(posts: pd.DataFrame, labels: list[str]) -> pd.DataFrame:
    """Return the labels, with NaN for a blank and for a gated label of a non-polarized post."""
    known = posts.reindex(columns=labels).astype(float)
    for label in gated(labels):
        known[label] = known[label].where(known[POLARIZATION] == 1)
    return known


def label_rates(known: pd.DataFrame) -> pd.Series:
    """Return each label's rate, smoothed so that even a constant label has finite odds."""
    return (known.sum() + 0.5) / (known.count() + 1)


def importance(known: pd.DataFrame, post_weights: pd.Series, balance: float) -> pd.DataFrame:
    """Return each target's weight in the loss. `post_weights` apply to polarization alone.

    With `balance` 1 a label's two classes weigh the same in total; with 0 they are not reweighted.
    """
    rates = label_rates(known)
    weights = known * (0.5 / rates) ** balance + (1 - known) * (0.5 / (1 - rates)) ** balance
    if POLARIZATION in weights:
        weights[POLARIZATION] *= post_weights
    return weights.fillna(0)
