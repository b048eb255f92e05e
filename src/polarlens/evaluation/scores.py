"""Macro and per-label precision, recall and F1. Tables are 0/1 and indexed by post id."""

from typing import Any

import pandas as pd
from sklearn.metrics import precision_recall_fscore_support

from polarlens.corpus.labels import SUBTASKS
from polarlens.evaluation.f1 import scored_columns
from polarlens.evaluation.join import rows_for

_MEASURES = ["precision", "recall", "f1"]


def subtasks_in(*tables: pd.DataFrame) -> dict[str, list[str]]:
    """The subtasks whose labels all the tables have."""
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
    *measures, support = precision_recall_fscore_support(
        scored_columns(gold), scored_columns(decisions), zero_division=0
    )
    labels = list(gold.columns)
    classes = [f"no_{labels[0]}", *labels] if len(labels) == 1 else labels
    table = pd.DataFrame(dict(zip(_MEASURES, measures, strict=True)), index=classes)
    return {
        "posts": len(gold),
        "macro": table.mean().round(4).to_dict(),
        "labels": table.round(4).assign(support=support.astype(int)).to_dict("index"),
    }
