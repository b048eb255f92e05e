"""Bring predictions and gold labels together by post id, never by position."""

import pandas as pd

from polarlens.errors import PolarlensError

CUT = 0.5  # a probability at or above it is a yes, unless the label has a threshold of its own
IDS_NAMED = 5


def rows_for(ids: pd.Index, predictions: pd.DataFrame, source: str) -> pd.DataFrame:
    """The predictions for these ids, in their order. Other rows are left out."""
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
