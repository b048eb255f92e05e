"""Compute the official macro-F1 and other scores. Tables are matched by post id, not position."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from polarlens.corpus.labels import SUBTASKS
from polarlens.errors import PolarlensError

# A probability at or above it is a yes, unless the label has a threshold of its own.
DEFAULT_THRESHOLD = 0.5
IDS_NAMED = 5


def rows_for(ids: pd.Index, predictions: pd.DataFrame, source: str) -> pd.DataFrame:
    """Return the predictions for these ids, in their order. Other rows are left out."""
    wanted = predictions[predictions.index.isin(ids)].dropna()
    require_same_ids(wanted.index, ids, source)
    return wanted.loc[ids]


def require_same_ids(found: pd.Index, expected: pd.Index, source: str) -> None:
    faults = {
        "missing": expected.difference(found, sort=False),
        "extra": found.difference(expected, sort=False),
        "repeated": found[found.duplicated()].unique(),
    }
    if named := [f"{len(ids)} {kind} ({_some(ids)})" for kind, ids in faults.items() if len(ids)]:
        raise PolarlensError(f"{source} has the wrong ids: {'; '.join(named)}")


def _some(ids: pd.Index) -> str:
    return ", ".join(map(str, ids[:IDS_NAMED])) + (", ..." if len(ids) > IDS_NAMED else "")


def scored_columns(labels: ArrayLike) -> NDArray[np.bool_]:
    """Return the columns to score. A lone label, as in subtask 1, gives one for each class."""
    columns = np.asarray(labels).astype(bool)
    return np.hstack([~columns, columns]) if columns.shape[1] == 1 else columns


def macro_f1(gold: ArrayLike, predicted: ArrayLike) -> float:
    """Return the official metric for 0/1 arrays with a row per post and a column per label."""
    return float(f1_by_column(scored_columns(gold), scored_columns(predicted)).mean())


def f1_by_column(gold: NDArray[np.bool_], predicted: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Return each column's F1, or 0 if neither side has the label. NumPy keeps grid search fast."""
    return 2 * (gold & predicted).sum(0) / np.maximum(gold.sum(0) + predicted.sum(0), 1)


def subtasks_in(*tables: pd.DataFrame) -> dict[str, list[str]]:
    """Return the subtasks whose labels are in every table."""
    return {
        subtask: labels
        for subtask, labels in SUBTASKS.items()
        if all(label in table for label in labels for table in tables)
    }


def score_subtasks(gold: pd.DataFrame, decisions: pd.DataFrame, source: str) -> dict[str, Any]:
    return {
        subtask: _score(gold[labels], rows_for(gold.index, decisions[labels], source))
        for subtask, labels in subtasks_in(gold, decisions).items()
    }


def _score(gold: pd.DataFrame, decisions: pd.DataFrame) -> dict[str, Any]:
    truth, flagged, labels = scored_columns(gold), scored_columns(decisions), list(gold.columns)
    hits = (truth & flagged).sum(0)
    measures = {
        "precision": hits / np.maximum(flagged.sum(0), 1),
        "recall": hits / np.maximum(truth.sum(0), 1),
        "f1": f1_by_column(truth, flagged),
    }
    table = pd.DataFrame(measures, [f"no_{labels[0]}", *labels] if len(labels) == 1 else labels)
    return {
        "posts": len(gold),
        "macro": table.mean().round(4).to_dict(),
        "labels": table.round(4).assign(support=truth.sum(0)).to_dict("index"),
    }


def brier_score(gold: pd.DataFrame, probabilities: pd.DataFrame, subtask: str) -> float:
    """Return the mean squared distance between a subtask's probabilities and its gold labels."""
    labels = SUBTASKS[subtask]
    return float(((probabilities.loc[gold.index, labels] - gold[labels]) ** 2).mean(axis=None))
