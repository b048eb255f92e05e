"""Read and write tables, JSON and model folders. Each is written whole or not at all."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO
from uuid import uuid4

import pandas as pd

from polarlens.errors import PolarlensError


@contextmanager
def replacing(path: str | Path) -> Iterator[BinaryIO]:
    """Open a new file that replaces `path` only once all of it is on disk."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.{uuid4().hex[:8]}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(text: str, path: str | Path) -> None:
    with replacing(path) as file:
        file.write(text.encode())


def read_table(path: str | Path) -> pd.DataFrame:
    # Only an empty cell is missing: "NA" and "null" are posts and lexicon terms like any other.
    return pd.read_csv(
        path,
        dtype={"id": str, "text": str, "term": str},
        keep_default_na=False,
        na_values=[""],
    )


def write_table(table: pd.DataFrame, path: str | Path) -> None:
    write_text(table.to_csv(index=False, lineterminator="\n"), path)


def read_json(path: str | Path) -> Any:
    return json.loads(Path(path).read_text(encoding="utf-8"))


def write_json(record: Any, path: str | Path) -> None:
    write_text(json.dumps(record, indent=2, allow_nan=False) + "\n", path)


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_manifest(folder: Path, kind: str, known_version: int, oldest_version: int = 1) -> Any:
    """Read a model folder's `<kind>.json`, which is written last and so marks it as complete."""
    path = folder / f"{kind}.json"
    if not path.is_file():
        raise PolarlensError(f"{folder} is no {kind}, or an unfinished one: it has no {path.name}")
    manifest = read_json(path)
    refuse_newer(folder, manifest["format_version"], known_version)
    if manifest["format_version"] < oldest_version:
        raise PolarlensError(f"{folder} is older than the first release; train it again")
    return manifest


def refuse_newer(path: Path, version: int, known_version: int) -> None:
    if version > known_version:
        raise PolarlensError(f"{path} was written by a newer polarlens; upgrade to use it")


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """Yield a folder that becomes `folder` on success. Enter it before training, to fail early."""
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise PolarlensError(f"{folder} exists; choose another name, or delete it")
    folder = folder.resolve()
    partial = folder.with_name(f"{folder.name}.{uuid4().hex[:8]}.partial")
    partial.mkdir(parents=True)
    try:
        yield partial
    except BaseException:
        shutil.rmtree(partial)
        raise
    partial.replace(folder)
