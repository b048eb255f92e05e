"""What a detector's members learn: P(polarized), and P(label given polarized) for the rest."""

import pandas as pd

from polarlens.corpus.labels import POLARIZATION


def known_labels(posts: pd.DataFrame, labels: list[str]) -> pd.DataFrame:
    """The labels, NaN where a post says nothing about them: a type or manifestation of a post
    that is not polarized, or one that its corpus lacks."""
    known = posts.reindex(columns=labels).astype(float)
    known.loc[posts[POLARIZATION] == 0, known.columns != POLARIZATION] = float("nan")
    return known


def label_rates(known: pd.DataFrame) -> pd.Series:
    """Smoothed, so that a label that never or always occurs has finite odds."""
    return (known.sum() + 0.5) / (known.count() + 1)


def importance(known: pd.DataFrame, post_weights: pd.Series, balance: float) -> pd.DataFrame:
    """Each target's weight. With `balance` 1 a label's two classes weigh the same in total;
    with 0, as they come. A post's own weight applies to polarization alone."""
    rates = label_rates(known)
    weights = known * (0.5 / rates) ** balance + (1 - known) * (0.5 / (1 - rates)) ** balance
    weights[POLARIZATION] *= post_weights
    return weights.fillna(0)
