"""Fit a blend to held-out posts."""

import numpy as np
import pandas as pd
from scipy.optimize import brentq, minimize
from scipy.special import expit, logit

from polarlens.corpus.labels import LABELS, SUBTASKS
from polarlens.detector.blend import Blend, Floats

# Held-out posts hold only a handful of a rare label, so a label's weights are drawn towards
# those of its subtask, and all weights weakly towards an even blend.
PULL_TO_SUBTASK = 4.0
PULL_TO_EVEN = 0.25


def fit_blend(log_odds: Floats, known: pd.DataFrame, rates: pd.Series) -> Blend:
    """`known` has the held-out posts' labels; `rates` has each label's rate in all posts."""
    weights = np.empty(log_odds.shape[1:])
    for labels in [*SUBTASKS.values(), known.columns.difference(LABELS)]:
        if (columns := known.columns.isin(labels)).any():
            weights[columns] = _fit_weights(log_odds[:, columns], known.to_numpy()[:, columns])
    blended = pd.DataFrame((log_odds * weights).sum(-1), known.index, known.columns)
    intercepts = [_intercept(blended[label][known[label].notna()], rates[label]) for label in known]
    return Blend(weights, np.array(intercepts))


def _fit_weights(log_odds: Floats, gold: Floats) -> Floats:
    """Logistic regression for one subtask's labels together, with no negative weight."""
    _, labels, members = log_odds.shape

    def cost(values: Floats) -> float:
        intercepts, weights = values[:labels], values[labels:].reshape(labels, members)
        blended = (log_odds * weights).sum(-1) + intercepts
        losses = np.log1p(np.exp(-np.abs(blended))) + np.maximum(blended, 0) - gold * blended
        spread = PULL_TO_SUBTASK * np.square(weights - weights.mean(0)).sum()
        return np.nansum(losses) + spread + PULL_TO_EVEN * np.square(weights - 1 / members).sum()

    start = np.r_[np.zeros(labels), np.full(labels * members, 1 / members)]
    bounds = [(None, None)] * labels + [(0, None)] * (labels * members)
    return minimize(cost, start, bounds=bounds).x[labels:].reshape(labels, members)


def _intercept(blended: pd.Series, rate: float) -> float:
    """Makes the mean probability the label's rate, which all posts tell better than a fifth."""
    if blended.empty:
        return float(logit(rate))
    reach = blended.abs().max() + 30
    return float(brentq(lambda shift: expit(blended + shift).mean() - rate, -reach, reach))
