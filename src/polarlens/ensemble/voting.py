"""Weighted soft voting. Each member's probabilities are a series indexed by post id."""

from collections.abc import Mapping

import pandas as pd

from polarlens.errors import PolarlensError
from polarlens.evaluation.f1 import macro_f1
from polarlens.evaluation.join import CUT, require_same_ids, rows_for


def soft_vote(members: Mapping[str, pd.Series], weights: Mapping[str, float]) -> pd.Series:
    if unmatched := sorted(members.keys() ^ weights.keys()):
        lacks = "weight" if unmatched[0] in members else "probabilities"
        raise PolarlensError(f"the ensemble has no {lacks} for the member {unmatched[0]}")
    ids = next(iter(members.values())).index.unique()
    for name, probabilities in members.items():
        require_same_ids(probabilities.dropna().index, ids, f"the member {name}")
    total = sum(weights[name] * probabilities.loc[ids] for name, probabilities in members.items())
    return total / sum(weights.values())


def validation_weights(members: Mapping[str, pd.Series], gold: pd.Series) -> dict[str, float]:
    """Each member's macro-F1 on the gold posts."""
    return {
        name: macro_f1(gold.to_frame(), rows_for(gold.index, probabilities.to_frame(), name) >= CUT)
        for name, probabilities in members.items()
    }
