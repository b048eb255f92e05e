"""Compute bootstrap intervals and paired tests for scores, and intervals for shares of posts."""

from collections.abc import Sequence
from functools import lru_cache
from math import sqrt
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from polarlens.evaluation.metrics import macro_f1, scored_columns

RESAMPLES = 4000
ALPHA = 0.05
NO_DIFFERENCE = "no measurable difference"

Z = NormalDist().inv_cdf(1 - ALPHA / 2)
# A model can get a whole sample right by luck, so this many extra errors are assumed.
UNSEEN_ERRORS = 1.0


class Estimate(NamedTuple):
    value: float
    resampled: NDArray[np.float64]

    @property
    def interval(self) -> tuple[float, float]:
        low, high = np.quantile(self.resampled, [ALPHA / 2, 1 - ALPHA / 2])
        return float(low), float(high)

    @property
    def p(self) -> float:
        """The two-sided p-value for the hypothesis that the true value is 0."""
        beyond = min((self.resampled <= 0).sum(), (self.resampled >= 0).sum())
        return min(1.0, 2 * (int(beyond) + 1) / (len(self.resampled) + 1))

    def __format__(self, style: str) -> str:
        return format_interval(self.value, *self.interval, style)

    def minus(self, other: "Estimate") -> "Estimate":
        """Return the paired difference. Both must come from the same posts in the same order."""
        return Estimate(self.value - other.value, self.resampled - other.resampled)


def estimate_f1(gold: ArrayLike, predicted: ArrayLike) -> Estimate:
    truth, guess = scored_columns(gold), scored_columns(predicted)
    counts = _resamples(len(truth))
    f1 = 2 * (counts @ (truth & guess)) / np.maximum(counts @ truth + counts @ guess, 1)
    return Estimate(macro_f1(gold, predicted), f1.mean(axis=1))


def estimate_mean(values: ArrayLike) -> Estimate:
    numbers = np.asarray(values, dtype=float)
    return Estimate(float(numbers.mean()), _resamples(len(numbers)) @ numbers / len(numbers))


def estimate_share(values: ArrayLike, among: ArrayLike) -> Estimate:
    """Estimate the share of true values among the chosen posts, resampling all posts."""
    chosen = np.asarray(among, dtype=bool)
    hits, counts = np.asarray(values, dtype=bool) & chosen, _resamples(len(chosen))
    return Estimate(
        float(hits.sum() / chosen.sum()), counts @ hits / np.maximum(counts @ chosen, 1)
    )


def estimate_auc(gold: ArrayLike, scores: ArrayLike) -> Estimate:
    truth, given = np.asarray(gold, dtype=bool), np.asarray(scores, dtype=float)
    wins = (np.sign(given[truth, None] - given[~truth]) + 1) / 2
    counts = _resamples(len(truth))
    above, below = counts[:, truth], counts[:, ~truth]
    pairs = np.maximum(above.sum(axis=1) * below.sum(axis=1), 1)
    return Estimate(float(wins.mean()), (above @ wins * below).sum(axis=1) / pairs)


def format_interval(value: float, low: float, high: float, style: str = ".3f") -> str:
    return f"{value:{style}} ({low:{style}} to {high:{style}})"


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values)
    scaled = np.asarray(p_values)[order] * np.arange(len(order), 0, -1)
    return list(np.minimum(np.maximum.accumulate(scaled), 1)[np.argsort(order)].tolist())


def verdict(difference: Estimate, corrected_p: float) -> str:
    low, high = difference.interval
    if low <= 0 <= high:
        return NO_DIFFERENCE
    if corrected_p >= ALPHA:
        return f"{NO_DIFFERENCE} after correction"
    return "higher" if difference.value > 0 else "lower"


@lru_cache(maxsize=8)
def _resamples(size: int) -> NDArray[np.float64]:
    """Return each item's count in each resample. Equal sizes get equal draws, which pairs them."""
    random = np.random.default_rng(size)
    return random.multinomial(size, np.full(size, 1 / size), RESAMPLES).astype(float)


class Proportion(NamedTuple):
    value: float
    low: float
    high: float


def wilson(share: float, size: float) -> Proportion:
    """Return Wilson's interval for a share. A bootstrap would make 0 of 50 look certain."""
    pull = Z**2 / size
    reach = sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = ((share + pull / 2 + side * reach) / (1 + pull) for side in (-1, 1))
    return Proportion(share, max(0.0, min(low, share)), min(1.0, max(high, share)))


def prediction_powered(labels: ArrayLike, scores: ArrayLike, mean_score: float) -> Proportion:
    """Estimate a share from a labelled random sample by PPI++ (Angelopoulos et al., 2023).

    `scores` are the model's for the labelled posts, and `mean_score` is its mean over all posts.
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
