"""The one split of the official train file that every system shares."""

import pandas as pd
from sklearn.model_selection import train_test_split

from polarlens.corpus.labels import LABELS, POLARIZATION
from polarlens.corpus.normalize import normalize
from polarlens.corpus.settings import Split

# An empty cell would read back as missing, and a decoder needs at least one token.
EMPTY_POST = "."


def normalized(posts: pd.DataFrame) -> pd.DataFrame:
    """Their ids, labels and normalized texts."""
    texts = posts["text"].fillna("").map(normalize).replace("", EMPTY_POST)
    return posts.filter(["id", "text", *LABELS]).assign(text=texts)


def split_posts(posts: pd.DataFrame, settings: Split) -> dict[str, pd.DataFrame]:
    """Training, validation and internal test parts, each with the same share polarized."""

    def cut(rows: pd.DataFrame, share: float) -> list[pd.DataFrame]:
        parts = train_test_split(
            rows, test_size=share, stratify=rows[POLARIZATION], random_state=settings.seed
        )
        return [part.sort_index() for part in parts]

    held_out_share = settings.validation + settings.internal_test
    train, held_out = cut(posts, held_out_share)
    validation, internal_test = cut(held_out, settings.internal_test / held_out_share)
    return {"train": train, "validation": validation, "internal_test": internal_test}
