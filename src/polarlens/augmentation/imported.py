"""Synthetic posts that come as a file."""

from pathlib import Path

import pandas as pd

from polarlens.augmentation.screening import Screen
from polarlens.corpus.labelled_csv import parse_labelled_csv
from polarlens.corpus.normalize import normalize
from polarlens.errors import PolarlensError


def read_source(folder: str, name: str, labels: list[str]) -> pd.DataFrame:
    path = Path("data/sources", folder, name)
    if not path.is_file():
        raise PolarlensError(f"the source {path} does not exist")
    return parse_labelled_csv(path.read_bytes(), str(path), labels)


def as_synthetic(posts: pd.DataFrame, origin: str, real: pd.DataFrame) -> pd.DataFrame:
    """The rows in their order, marked and screened like generated ones."""
    screen = Screen(originals=real["text"])
    texts = posts["text"].map(normalize)
    table = posts.assign(text=texts, origin=origin, dropped=[screen.fault(text) for text in texts])
    table.insert(0, "id", [f"imported-{number}" for number in range(len(table))])
    return table
