"""classifier.json, which can be read without torch."""

from pathlib import Path
from typing import Any

from polarlens.files import read_manifest

FORMAT_VERSION = 1


def read_classifier(folder: Path) -> Any:
    return read_manifest(folder, "classifier", FORMAT_VERSION)
