"""Write results safely: refuse to overwrite files, report a full disk, and resume a run."""

import errno
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout

from polarlens.errors import PolarlensError
from polarlens.files import read_json, replacing, write_json

_NO_ROOM = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}


@contextmanager
def writing(name: str | Path, advice: str = "") -> Iterator[None]:
    """Turn a full disk into an error that names the file, which the system's message does not."""
    try:
        yield
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        raise PolarlensError(f"cannot write {name}: {error.strerror}. {advice}".strip()) from None


def save(content: bytes, path: Path) -> None:
    """Write a file whole, or leave what was there."""
    with writing(path), replacing(path) as file:
        file.write(content)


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
    """A partial result, which records after each chunk how far it is whole."""

    def __init__(self, file: BinaryIO, progress: Path, job: str) -> None:
        self.path = Path(file.name)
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
    with writing(out, "Make room, and the same command resumes."):
        out.parent.mkdir(parents=True, exist_ok=True)
        with _locked(lock, out):
            with partial.open("ab") as file:
                yield Output(file, progress, job)
            partial.replace(out)
            progress.unlink(missing_ok=True)


@contextmanager
def _locked(lock: Path, out: Path) -> Iterator[None]:
    """Keep other runs from writing `out`, and leave no lock file behind."""
    try:
        held = FileLock(lock, timeout=0).acquire()
    except Timeout:
        raise PolarlensError(f"another run is writing {out}") from None
    with held:
        try:
            yield
        finally:
            # Windows cannot delete an open file, and there filelock deletes it on release.
            # Elsewhere it must go while it is held: filelock then turns away a run that had
            # already opened it, whereas a later deletion could take it from its next holder.
            if sys.platform != "win32":
                lock.unlink(missing_ok=True)
