"""Repeats of real posts: the control for counterfactuals, which adds rows but nothing new."""

import pandas as pd

from polarlens.augmentation.settings import OVERSAMPLE
from polarlens.corpus.labels import POLARIZATION
from polarlens.seeds import shuffled


def repeated_posts(train: pd.DataFrame, count: int) -> pd.DataFrame:
    """Up to `count` posts of the smaller class, each once more, never past balance."""
    sizes = train[POLARIZATION].value_counts()
    smaller = shuffled(train[train[POLARIZATION] == sizes.idxmin()])
    posts = smaller.head(min(count, sizes.max() - sizes.min()))
    return posts.assign(id=f"{OVERSAMPLE}-0-" + posts["id"], origin=OVERSAMPLE, dropped=None)
