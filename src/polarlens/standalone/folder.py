"""A folder that appears whole or not at all."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from polarlens.errors import PolarlensError


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """Enter it before training, so that a folder that cannot be written fails at once."""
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
