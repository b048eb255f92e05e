"""From probabilities to yes and no."""

from collections.abc import Mapping

import pandas as pd

from polarlens.corpus.labels import POLARIZATION
from polarlens.errors import PolarlensError


def decide(probabilities: pd.DataFrame, thresholds: Mapping[str, float]) -> pd.DataFrame:
    """0/1 for each label with a threshold. A post judged not polarized has no other label."""
    decisions = (probabilities[list(thresholds)] >= pd.Series(thresholds)).astype(int)
    return decisions.mul(decisions.get(POLARIZATION, 1), axis="index")


def refuse_one_class(decisions: pd.DataFrame, name: str) -> None:
    """Such a model still earns a macro-F1, of up to 0.5, which would pass for a weak result."""
    if len(decisions.drop_duplicates()) == 1:
        raise PolarlensError(
            f"{name} has failed: it gives all {len(decisions)} held-out posts the same verdict. "
            "Try more epochs, another learning_rate or another seed."
        )
