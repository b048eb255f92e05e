"""Fit the blend of a detector's components, and its penalty for a post's length."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.optimize import brentq, minimize
from scipy.special import expit, logit

from polarlens.corpus.labels import LABELS, POLARIZATION, SUBTASKS
from polarlens.detector.blend import Blend
from polarlens.detector.objective import label_rates
from polarlens.detector.windows import Floats, Windows

# Held-out posts hold only a handful of a rare label, so a label's weights are drawn towards
# those of its subtask, and all weights weakly towards an even blend.
PULL_TO_SUBTASK = 4.0
PULL_TO_EVEN = 0.25

PENALTIES = np.arange(100, 301) / 100


def fit_blend(log_odds: Floats, known: pd.DataFrame) -> Blend:
    """Fit weights to the held-out labels `known`, and intercepts to those labels' rates."""
    rates = label_rates(known)
    weights = np.empty(log_odds.shape[1:])
    for labels in [*SUBTASKS.values(), known.columns.difference(LABELS)]:
        if (columns := known.columns.isin(labels)).any():
            weights[columns] = _fit_weights(log_odds[:, columns], known.to_numpy()[:, columns])
    blended = pd.DataFrame((log_odds * weights).sum(-1), known.index, known.columns)
    intercepts = [_intercept(blended[label][known[label].notna()], rates[label]) for label in known]
    return Blend(weights, np.array(intercepts))


def _fit_weights(log_odds: Floats, gold: Floats) -> Floats:
    """Fit a logistic regression to one subtask's labels together, with no negative weight."""
    _, labels, components = log_odds.shape

    def cost(values: Floats) -> float:
        intercepts, weights = values[:labels], values[labels:].reshape(labels, components)
        blended = (log_odds * weights).sum(-1) + intercepts
        losses = np.log1p(np.exp(-np.abs(blended))) + np.maximum(blended, 0) - gold * blended
        spread = PULL_TO_SUBTASK * np.square(weights - weights.mean(0)).sum()
        return np.nansum(losses) + spread + PULL_TO_EVEN * np.square(weights - 1 / components).sum()

    start = np.r_[np.zeros(labels), np.full(labels * components, 1 / components)]
    bounds = [(None, None)] * labels + [(0, None)] * (labels * components)
    return minimize(cost, start, bounds=bounds).x[labels:].reshape(labels, components)


def _intercept(blended: pd.Series, rate: float) -> float:
    """Return the intercept at which the mean probability is the label's rate in all posts."""
    if blended.empty:
        return float(logit(rate))
    reach = blended.abs().max() + 30
    return float(brentq(lambda shift: expit(blended + shift).mean() - rate, -reach, reach))


def fit_penalty(log_odds: Floats, counts: list[int], labels: list[str], windows: Windows) -> float:
    """Return the least penalty at which long, calm posts score no higher than their windows do."""
    at = labels.index(POLARIZATION)
    of_windows = np.average(expit(log_odds[:, at]), weights=np.repeat(1 / np.array(counts), counts))
    for penalty in PENALTIES:
        pooled = replace(windows, penalty=penalty).pooled(log_odds, counts, labels)
        if expit(pooled[:, at]).mean() <= of_windows:
            break
    return float(penalty)
