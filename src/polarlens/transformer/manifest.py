"""Read classifier.json without torch, and name the BERT-like encoders that have fast paths."""

from pathlib import Path
from typing import Any

from polarlens.files import read_manifest

BERT_LIKE = {"bert", "mpnet", "roberta", "xlm-roberta"}

FORMAT_VERSION = 1


def read_classifier(folder: Path) -> Any:
    return read_manifest(folder, "classifier", FORMAT_VERSION)
