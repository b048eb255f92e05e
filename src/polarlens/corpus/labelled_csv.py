"""Read labelled posts from a user's CSV file."""

import pandas as pd

from polarlens.corpus.csv_records import Record, read_records
from polarlens.corpus.labels import POLARIZATION, SUBTASKS, TYPES
from polarlens.errors import PolarlensError


def parse_labelled_csv(content: bytes, name: str, labels: list[str]) -> pd.DataFrame:
    """The `text` column and the given 0/1 labels. Without a polarization column, posts that
    have a type are polarized."""
    return pd.DataFrame(
        {"text": record.cells["text"], **{label: _label(record, label, name) for label in labels}}
        for record in read_records(content, name, "text")
    )


def labels_present(record: Record, name: str) -> list[str]:
    """The labels of the subtasks that a file has. Part of a subtask is an error."""
    present = []
    for subtask, labels in SUBTASKS.items():
        missing = [label for label in labels if label not in record.cells]
        if not missing:
            present += labels
        elif missing != labels:
            raise PolarlensError(f"{name} has columns of {subtask}, but not {', '.join(missing)}")
    return present


def _label(record: Record, label: str, name: str) -> int:
    if label in record.cells:
        return record.label(label)
    if label == POLARIZATION and any(record.label(t) for t in TYPES if t in record.cells):
        return 1
    raise PolarlensError(f"{name}: there is no {label} column")
