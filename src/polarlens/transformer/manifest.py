"""Check a classifier's folder without torch, and name the encoders that have fast paths."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from polarlens.errors import PolarlensError
from polarlens.files import read_json, read_manifest

BERT_LIKE = {"bert", "mpnet", "roberta", "xlm-roberta"}

FORMAT_VERSION = 1
# A classifier keeps any adapter that was merged into it, and the name of its base.
ADAPTER, BASE = "adapter.safetensors", "base.json"


def read_classifier(folder: Path) -> Any:
    """Read classifier.json, and refuse a folder that lacks a file."""
    with damage_named(folder):
        record = read_manifest(folder, "classifier", FORMAT_VERSION)
        prefix = "adapter_" if record["adapts"] else ""
    # Each file, and what may stand in its place. Without a vocabulary, transformers would make up
    # an empty one, and every word would be unknown.
    needed = {
        f"{prefix}config.json": [],
        f"{prefix}model.safetensors": ["model.safetensors.index.json"],
        "tokenizer_config.json": [],
        "tokenizer.json": ["bpe.codes", "*.model"],
    }
    for name, others in needed.items():
        if not any(any(folder.glob(pattern)) for pattern in (name, *others)):
            raise PolarlensError(f"{folder / name} is missing; copy the model's folder again")
    return record


@contextmanager
def damage_named(folder: Path) -> Iterator[None]:
    """Turn a failure to load from the folder into an error that names any damaged file."""
    try:
        yield
    except (ImportError, MemoryError):
        raise
    except Exception as error:  # tokenizers raises nothing more specific
        broken = next((path for path in sorted(folder.glob("*")) if not _opens(path)), None)
        if not broken and isinstance(error, PolarlensError):
            raise
        cause = f"{type(error).__name__}: {error}".splitlines()[0][:200]
        if broken:
            raise PolarlensError(f"{broken} is damaged ({cause}); copy it again") from error
        raise PolarlensError(f"cannot load {folder}: {cause}") from error


def _opens(path: Path) -> bool:
    try:
        if path.suffix == ".json":
            return bool(read_json(path))
        return path.suffix != ".safetensors" or bool(safe_open(path, "numpy").keys())
    except (SafetensorError, ValueError):
        return False
