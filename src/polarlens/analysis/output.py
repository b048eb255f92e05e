"""Write results safely: escape formulas, refuse to overwrite files, and resume a killed run."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout

from polarlens.errors import PolarlensError
from polarlens.files import read_json, write_json

_FORMULA = re.compile(r"'*\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")


def inert(text: str) -> str:
    """Prefix an apostrophe to text that a spreadsheet would run as a formula."""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def as_written(cell: str) -> str:
    """Return a cell's original text, undoing `inert`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def refuse_to_overwrite(out: Path, inputs: list[Path], ours: bytes | None = None) -> None:
    """Raise if `out` is an input, or holds anything but an earlier result starting with `ours`."""
    if not out.exists():
        return
    if any(path.exists() and out.samefile(path) for path in inputs):
        raise PolarlensError(f"{out} is an input; choose another name for the result")
    with out.open("rb") as file:
        if (start := file.read(4096)) and not (ours and re.match(ours, start)):
            raise PolarlensError(f"{out} exists; choose another name, or delete it")


class Output:
    def __init__(self, file: BinaryIO, progress: Path, job: str) -> None:
        self._file, self._progress, self._job = file, progress, job
        done = read_json(progress) if progress.exists() else {}
        resumes = done.get("job") == job and done["bytes"] <= file.seek(0, os.SEEK_END)
        self.rows: int = done["rows"] if resumes else 0
        if not resumes:
            progress.unlink(missing_ok=True)
        # Anything written after the last recorded progress may be half a row.
        file.truncate(done["bytes"] if resumes else 0)

    def append(self, content: bytes, rows: int) -> None:
        self._file.write(content)
        self._file.flush()
        os.fsync(self._file.fileno())
        self.rows += rows
        size = os.fstat(self._file.fileno()).st_size
        write_json({"job": self._job, "rows": self.rows, "bytes": size}, self._progress)


@contextmanager
def resumable(out: Path, job: str) -> Iterator[Output]:
    """Write `out` via a partial file that only the same `job` (input, model, options) resumes."""
    partial, progress, lock = (
        out.with_name(f"{out.name}.{suffix}") for suffix in ("partial", "progress", "lock")
    )
    out.parent.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(lock, timeout=0):
            with partial.open("ab") as file:
                yield Output(file, progress, job)
            partial.replace(out)
            progress.unlink()
            lock.unlink(missing_ok=True)
    except Timeout:
        raise PolarlensError(f"another run is writing {out}") from None
