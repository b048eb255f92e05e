"""Add synthetic posts to the real training posts."""

import pandas as pd

from polarlens.corpus.labels import LABELS, POLARIZATION


def mix_posts(real: pd.DataFrame, synthetic: pd.DataFrame, share: float) -> pd.DataFrame:
    """All real posts, and the first `share` of the synthetic posts of each class.

    A smaller share is part of a larger one. Only the labels that both sides have remain.
    """
    by_class = synthetic.groupby(POLARIZATION)
    taken = synthetic[by_class.cumcount() < (by_class["id"].transform("size") * share).round()]
    columns = ["id", "text", *(label for label in LABELS if label in synthetic), "origin"]
    return pd.concat([real.assign(origin="real")[columns], taken[columns]], ignore_index=True)
