"""What every judge returns, and the steps that judges share."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from polarlens.corpus.labels import POLARIZATION
from polarlens.errors import PolarlensError
from polarlens.judging.settings import Audit
from polarlens.seeds import shuffled

Scores = NDArray[np.float64]


class Verdicts(NamedTuple):
    scores: Scores  # one per synthetic post, from 0 to 1; NaN where the judge gave none
    auc: float
    audited_posts: int


def balanced_sample(real: pd.DataFrame, size: int, seed: int) -> pd.DataFrame:
    return shuffled(real, seed).groupby(POLARIZATION).head(size // 2)


def audited_auc(real: pd.DataFrame, polarized_scores: Scores, audit: Audit) -> float:
    """The judge's AUC on real posts. Called before it sees a synthetic one, to fail early."""
    auc = float(roc_auc_score(real[POLARIZATION], polarized_scores))
    if auc < audit.min_auc:
        raise PolarlensError(
            f"the judge is too near chance: its AUC on {len(real)} real posts is {auc:.2f}, below "
            f"judge.audit.min_auc ({audit.min_auc}). Choose another model or kind of judge."
        )
    return auc


def label_probability(
    posts: pd.DataFrame, log_odds: Scores, real: pd.DataFrame, real_log_odds: Scores
) -> Scores:
    """The probability of each post's own label, by Platt scaling on the real posts.

    The classes weigh the same, so a threshold is as hard to pass for a rare label as for a
    common one.
    """
    platt = LogisticRegression(C=100, class_weight="balanced")
    platt.fit(real_log_odds[:, None], real[POLARIZATION])
    probabilities = platt.predict_proba(log_odds[:, None])
    return np.asarray(probabilities[np.arange(len(posts)), posts[POLARIZATION]])
