"""Test the difference between two systems on the same posts, each trained with one seed or more.

Posts are resampled. Seeds are too few for that: three would agree in sign by chance one time in
four, and every resample of them would then agree too. So their part follows Student's t.
"""

from collections.abc import Sequence

import numpy as np
from scipy.stats import norm, t

from polarlens.evaluation.statistics import RESAMPLES, Estimate


def paired_test(ours: Sequence[Estimate], theirs: Sequence[Estimate]) -> tuple[Estimate, float]:
    """Return the difference of the means and its p-value. Equally many seeds pair in order."""
    over_posts = _mean(ours).minus(_mean(theirs))
    first, second = (np.array([run.value for run in runs]) for runs in (ours, theirs))
    samples = [first - second] if len(first) == len(second) else [first, second]
    samples = [sample for sample in samples if len(sample) > 1]
    error = np.sqrt(sum(sample.var(ddof=1) / len(sample) for sample in samples))
    if error < 1e-9:
        return over_posts, _tail_p(over_posts)
    seeds = t(min(map(len, samples)) - 1, scale=error)
    noise = seeds.ppf((np.arange(RESAMPLES) + 0.5) / RESAMPLES)
    below = float(seeds.cdf(-over_posts.resampled).mean())
    return Estimate(over_posts.value, over_posts.resampled + noise), 2 * min(below, 1 - below)


def _mean(runs: Sequence[Estimate]) -> Estimate:
    values, resampled = zip(*runs, strict=True)
    return Estimate(float(np.mean(values)), np.mean(resampled, axis=0))


def _tail_p(estimate: Estimate) -> float:
    """Return the p-value, from a normal curve where no resample reaches 0.

    Counting resamples gives none below 2 / RESAMPLES, so among more than a hundred tests even the
    largest difference could not pass the correction.
    """
    resampled = estimate.resampled
    if resampled.min() <= 0 <= resampled.max():
        return estimate.p
    return min(estimate.p, 2 * float(norm.sf(abs(estimate.value) / max(resampled.std(), 1e-12))))
