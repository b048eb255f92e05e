"""Select the synthetic posts that pass and mix them with real ones; account for the rest."""

from typing import Any

import pandas as pd

from polarlens.corpus.labels import LABELS, POLARIZATION
from polarlens.errors import PolarlensError


def select_posts(judged: pd.DataFrame, threshold: float | None) -> pd.DataFrame:
    """Return the posts that passed screening and score at least `threshold`, if one is given."""
    kept = judged[judged["dropped"].isna()]
    if threshold is not None:
        best = kept["score"].max()
        kept = kept[kept["score"] >= threshold]
        if kept.empty:
            hint = "none has a score" if pd.isna(best) else f"the best score is {best:.3f}"
            raise PolarlensError(f"no synthetic post reaches judge.threshold {threshold}: {hint}")
    return kept.drop(columns="dropped")


def funnel(judged: pd.DataFrame, kept: pd.DataFrame) -> dict[str, Any]:
    screened = judged[judged["dropped"].isna()]
    return {
        "origins": _counts(judged["origin"]),
        "generated": len(judged),
        "dropped": _counts(judged["dropped"]),
        "scored": int(screened["score"].notna().sum()),
        "unscored": int(screened["score"].isna().sum()),
        "kept": len(kept),
        "kept_polarized": int(kept[POLARIZATION].sum()),
        "kept_by_origin": _counts(kept["origin"]),
    }


def _counts(values: pd.Series) -> dict[str, int]:
    return {str(value): int(count) for value, count in values.value_counts().sort_index().items()}


def mix_posts(real: pd.DataFrame, synthetic: pd.DataFrame, share: float) -> pd.DataFrame:
    """Return all real posts, and the first `share` of the synthetic posts of each class.

    A smaller share is a subset of a larger one. Only the labels that both tables have remain.
    """
    by_class = synthetic.groupby(POLARIZATION)
    taken = synthetic[by_class.cumcount() < (by_class["id"].transform("size") * share).round()]
    columns = ["id", "text", *(label for label in LABELS if label in synthetic), "origin"]
    return pd.concat([real.assign(origin="real")[columns], taken[columns]], ignore_index=True)
