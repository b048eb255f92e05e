"""Macro and per-label precision, recall and F1."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from sklearn.metrics import precision_recall_fscore_support

from polarlens.evaluation.f1 import scored_columns
from polarlens.evaluation.join import rows_for

_MEASURES = ["precision", "recall", "f1"]


def score_part(
    gold: pd.DataFrame, probabilities: pd.DataFrame, thresholds: Mapping[str, float], source: str
) -> dict[str, Any]:
    """Scores for the labels that `thresholds` names. Both tables are indexed by post id."""
    labels = list(thresholds)
    predicted = rows_for(gold.index, probabilities[labels], source) >= pd.Series(thresholds)
    *measures, support = precision_recall_fscore_support(
        scored_columns(gold[labels]), scored_columns(predicted), zero_division=0
    )
    classes = [f"no_{labels[0]}", *labels] if len(labels) == 1 else labels
    table = pd.DataFrame(dict(zip(_MEASURES, measures, strict=True)), index=classes)
    return {
        "posts": len(gold),
        "macro": table.mean().round(4).to_dict(),
        "labels": table.round(4).assign(support=support).to_dict("index"),
    }
