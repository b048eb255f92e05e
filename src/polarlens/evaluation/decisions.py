"""From probabilities to yes and no."""

from collections.abc import Collection, Mapping

import pandas as pd

from polarlens.corpus.labels import MANIFESTATIONS, POLARIZATION, TYPES
from polarlens.errors import PolarlensError


def gated(labels: Collection[str]) -> list[str]:
    """Those that only a polarized post can have. A user's other labels stand alone."""
    kinds = [*TYPES, *MANIFESTATIONS] if POLARIZATION in labels else []
    return [label for label in labels if label in kinds]


def decide(probabilities: pd.DataFrame, thresholds: Mapping[str, float]) -> pd.DataFrame:
    """0/1 for each label with a threshold. A post judged not polarized has no gated label."""
    decisions = (probabilities[list(thresholds)] >= pd.Series(thresholds)).astype(int)
    for label in gated(thresholds):
        decisions[label] *= decisions[POLARIZATION]
    return decisions


def refuse_one_class(decisions: pd.DataFrame, name: str) -> None:
    """Such a model still earns a macro-F1, of up to 0.5, which would pass for a weak result."""
    if len(decisions.drop(columns=gated(decisions.columns)).drop_duplicates()) == 1:
        raise PolarlensError(
            f"{name} has failed: it gives all {len(decisions)} held-out posts the same verdict. "
            "Try more epochs, another learning_rate or another seed."
        )
