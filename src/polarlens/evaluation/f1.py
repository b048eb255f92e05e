"""The task's official metric. Arguments are 0/1 arrays with a row per post, a column per label."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def scored_columns(labels: ArrayLike) -> NDArray[np.bool_]:
    """A lone label, as in subtask 1, is scored on both of its classes."""
    columns = np.asarray(labels).astype(bool)
    return np.hstack([~columns, columns]) if columns.shape[1] == 1 else columns


def macro_f1(gold: ArrayLike, predicted: ArrayLike) -> float:
    return float(f1_by_column(scored_columns(gold), scored_columns(predicted)).mean())


def f1_by_column(gold: NDArray[np.bool_], predicted: NDArray[np.bool_]) -> NDArray[np.float64]:
    """0 for a label that neither side has. In numpy, as grids and resamples call it very often."""
    return 2 * (gold & predicted).sum(0) / np.maximum(gold.sum(0) + predicted.sum(0), 1)
