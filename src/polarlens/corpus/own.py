"""A user's labelled CSV file as one more corpus."""

from pathlib import Path

import pandas as pd
from sklearn.model_selection import train_test_split

from polarlens.corpus.csv_records import Record, read_records
from polarlens.corpus.labelled_csv import labels_present
from polarlens.corpus.labels import POLARIZATION
from polarlens.corpus.normalize import normalize
from polarlens.errors import PolarlensError

TEST_SHARE = 0.2
MIN_POSTS_PER_CLASS = 25


def own_corpus(path: Path) -> dict[str, pd.DataFrame]:
    """Train, dev and test parts, as POLAR has them. Dev is empty."""
    records = read_records(path.read_bytes(), str(path), "text")
    labels = labels_present(records[0], str(path))
    if POLARIZATION not in labels:
        raise PolarlensError(f"{path}: there is no {POLARIZATION} column")
    posts = _without_repeats(records, labels)
    rarer = posts[POLARIZATION].value_counts().reindex([0, 1], fill_value=0).min()
    if rarer < MIN_POSTS_PER_CLASS:
        raise PolarlensError(
            f"{path} needs {MIN_POSTS_PER_CLASS} different posts of each class; one has {rarer}"
        )
    posts.insert(0, "id", [f"{path.stem}_{number}" for number in posts.index])
    train, test = train_test_split(
        posts, test_size=TEST_SHARE, stratify=posts[POLARIZATION], random_state=0
    )
    return {"train": train.sort_index(), "dev": posts.head(0), "test": test.sort_index()}


def _without_repeats(records: list[Record], labels: list[str]) -> pd.DataFrame:
    """A post on both sides of a split would flatter the scores."""
    posts: dict[str, dict[str, int]] = {}
    for record in records:
        text, values = normalize(record.cells["text"]), _labels(record, labels)
        if not text:
            raise PolarlensError(f"{record.place}: the text is empty")
        if posts.setdefault(text, values) != values:
            raise PolarlensError(f"{record.place}: the same text has other labels further up")
    if repeats := len(records) - len(posts):
        print(f"{repeats} repeated posts count once.")
    return pd.DataFrame({"text": text, **values} for text, values in posts.items())


def _labels(record: Record, labels: list[str]) -> dict[str, int]:
    if record.label(POLARIZATION):
        return {label: record.label(label) for label in labels}
    if given := [label for label in labels if record.cells[label].strip() and record.label(label)]:
        raise PolarlensError(f"{record.place}: a post that is not polarized cannot be {given[0]}")
    return dict.fromkeys(labels, 0)
