"""Make the one split of the official train file that every system shares, and read its parts."""

import pandas as pd

from polarlens import paths
from polarlens.corpus.labels import LABELS, POLARIZATION
from polarlens.corpus.settings import Split
from polarlens.corpus.text import EMPTY_POST, clean_post
from polarlens.files import read_table

HELD_OUT = ("validation", "internal_test")


def normalized(posts: pd.DataFrame) -> pd.DataFrame:
    """Return the posts' ids, labels and normalized texts."""
    texts = posts["text"].fillna("").map(clean_post).replace("", EMPTY_POST)
    return posts.filter(["id", "text", *LABELS]).assign(text=texts)


def split_posts(posts: pd.DataFrame, settings: Split) -> dict[str, pd.DataFrame]:
    """Split posts into train, validation and internal test parts, stratified by polarization."""
    from sklearn.model_selection import train_test_split  # slow to import, and reading needs none

    def divide(rows: pd.DataFrame, share: float) -> list[pd.DataFrame]:
        parts = train_test_split(
            rows, test_size=share, stratify=rows[POLARIZATION], random_state=settings.seed
        )
        return [part.sort_index() for part in parts]

    held_out_share = settings.validation + settings.internal_test
    train, held_out = divide(posts, held_out_share)
    validation, internal_test = divide(held_out, settings.internal_test / held_out_share)
    return {"train": train, "validation": validation, "internal_test": internal_test}


def read_unseen(language: str, *parts: str) -> pd.DataFrame:
    """Return the posts that no system trains on, without their labels, after any other `parts`."""
    posts = read_parts(language, *parts, "official_texts", "probes")
    return pd.concat([posts, read_table(paths.outside(language, "test_texts"))], ignore_index=True)


def read_parts(language: str, *parts: str) -> pd.DataFrame:
    tables = (read_table(paths.split(language, part)) for part in parts)
    return pd.concat(tables, ignore_index=True)
