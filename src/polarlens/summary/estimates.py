"""A share with its 95% interval: counted, or corrected by a labelled random sample."""

from math import sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

Z = 1.959964
# A sample can be predicted without an error by luck, so it is taken to hold this many more.
UNSEEN_ERRORS = 1.0


class Share(NamedTuple):
    value: float
    low: float
    high: float


def wilson(share: float, size: float) -> Share:
    pull = Z**2 / size
    reach = sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = ((share + pull / 2 + side * reach) / (1 + pull) for side in (-1, 1))
    return Share(share, max(0.0, min(low, share)), min(1.0, max(high, share)))


def prediction_powered(labels: ArrayLike, scores: ArrayLike, mean_score: float) -> Share:
    """PPI++ (Angelopoulos et al., 2023). `scores` are the model's for the labelled posts, and
    `mean_score` is its mean over all posts.

    The interval is Wilson's, at the number of labels that would be as precise without the model.
    The paper's normal interval has no width when no post of the sample has the label.
    """
    truth, guess = np.asarray(labels, float), np.asarray(scores, float)
    size = len(truth)
    slope = np.cov(truth, guess, ddof=0)[0, 1] / guess.var() if guess.var() > 1e-12 else 0.0
    trust = float(np.clip(slope, 0, 1))
    errors = truth - trust * guess
    share = float(np.clip(trust * mean_score + errors.mean(), 0, 1))
    gain = (size * truth.var() + UNSEEN_ERRORS) / (size * errors.var() + UNSEEN_ERRORS)
    return wilson(share, size * gain)
