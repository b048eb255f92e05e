"""An ensemble's parameters and its weighted soft vote over probabilities indexed by post id."""

from collections.abc import Mapping
from typing import Annotated, Literal

import pandas as pd
from pydantic import NonNegativeFloat, StringConstraints, field_validator

from polarlens.errors import PolarlensError
from polarlens.evaluation.metrics import DEFAULT_THRESHOLD, macro_f1, require_same_ids, rows_for
from polarlens.params import Settings, Share

# Names become file names and arguments of commands.
Name = Annotated[str, StringConstraints(pattern=r"^[a-z0-9_]+$")]


class Member(Settings):
    language: Name
    recipe: Name
    share: Share


class Ensemble(Settings):
    weights: dict[str, NonNegativeFloat] | Literal["validation"]

    @field_validator("weights")
    @classmethod
    def _gives_someone_a_vote(cls, weights: dict[str, float] | str) -> dict[str, float] | str:
        if isinstance(weights, dict) and not any(weights.values()):
            raise ValueError("at least one weight must be above 0")
        return weights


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
    """Return each member's macro-F1 on the gold posts, for use as its weight."""
    return {
        name: macro_f1(
            gold.to_frame(),
            rows_for(gold.index, probabilities.to_frame(), name) >= DEFAULT_THRESHOLD,
        )
        for name, probabilities in members.items()
    }
