"""Choose each label's threshold, and apply thresholds to turn probabilities into verdicts."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from polarlens.corpus.labels import POLARIZATION, gated
from polarlens.errors import PolarlensError
from polarlens.evaluation.metrics import DEFAULT_THRESHOLD, f1_by_column

# Nearest to 0.5 first, which settles ties.
COARSE_GRID = np.array(
    sorted((step / 20 for step in range(1, 20)), key=lambda point: abs(point - DEFAULT_THRESHOLD))
)

FINE_GRID = np.arange(1, 200) / 200


def decide(probabilities: pd.DataFrame, thresholds: Mapping[str, float]) -> pd.DataFrame:
    """Return 0/1 for each label with a threshold. Gated labels are 0 unless polarization is 1."""
    decisions = (probabilities[list(thresholds)] >= pd.Series(thresholds)).astype(int)
    for label in gated(thresholds):
        decisions[label] *= decisions[POLARIZATION]
    return decisions


def decide_for_analysts(
    probabilities: pd.DataFrame, thresholds: Mapping[str, float]
) -> pd.DataFrame:
    """Like `decide`, but set a gated label only where it is more likely than not if polarized.

    The thresholds with the best F1 are so low that they set every label on half of the posts.
    """
    decisions = decide(probabilities, thresholds)
    for label in gated(thresholds):
        likely = probabilities[label] > probabilities[POLARIZATION] / 2
        decisions[label] = decisions[POLARIZATION] * likely
    return decisions


def refuse_one_class(decisions: pd.DataFrame, name: str) -> None:
    """Raise if all posts get one verdict: its macro-F1, up to 0.5, would pass for a weak result."""
    if len(decisions.drop(columns=gated(decisions.columns)).drop_duplicates()) == 1:
        raise PolarlensError(
            f"{name} has failed: it gives all {len(decisions)} held-out posts the same verdict. "
            "Try more epochs, another learning_rate or another seed."
        )


def best_threshold(gold: ArrayLike, probabilities: ArrayLike) -> float:
    """Return the threshold with the best F1 on a grid of step 0.05."""
    predicted = np.asarray(probabilities)[:, None] >= COARSE_GRID
    return float(
        COARSE_GRID[f1_by_column(np.asarray(gold, dtype=bool)[:, None], predicted).argmax()]
    )


def expected_f1_thresholds(probabilities: pd.DataFrame) -> dict[str, float]:
    """Return the thresholds that maximize expected F1. Polarization must precede gated labels."""
    thresholds: dict[str, float] = {}
    for label in probabilities:
        chance = probabilities[[label]].to_numpy()
        flagged = chance >= FINE_GRID
        if label in gated(probabilities.columns):
            flagged &= probabilities[[POLARIZATION]].to_numpy() >= thresholds[POLARIZATION]
        f1 = _expected_f1(chance, flagged)
        if label == POLARIZATION:  # the task scores both of its classes
            f1 += _expected_f1(1 - chance, ~flagged)
        thresholds[label] = _middle_of_best(f1)
    return thresholds


def _expected_f1(chance: NDArray[np.float64], flagged: NDArray[np.bool_]) -> NDArray[np.float64]:
    return 2 * (chance * flagged).sum(0) / (chance.sum() + flagged.sum(0))


def _middle_of_best(f1: NDArray[np.float64]) -> float:
    return float(np.median(FINE_GRID[f1 == f1.max()]).round(4))
