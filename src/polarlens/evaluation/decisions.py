"""From probabilities to yes and no."""

from collections.abc import Mapping

import pandas as pd

from polarlens.corpus.labels import POLARIZATION


def decide(probabilities: pd.DataFrame, thresholds: Mapping[str, float]) -> pd.DataFrame:
    """0/1 for each label with a threshold. A post judged not polarized has no other label."""
    decisions = (probabilities[list(thresholds)] >= pd.Series(thresholds)).astype(int)
    return decisions.mul(decisions.get(POLARIZATION, 1), axis="index")
