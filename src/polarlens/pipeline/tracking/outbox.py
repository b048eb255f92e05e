"""Keep runs on disk until MLflow has them, so that no stage imports MLflow or waits for it.

An entry is a folder with a journal, which grows by a line of JSON whenever more is known of the
run. Its writer holds a lock, so an unlocked journal without an end is that of a killed process.
"""

import hashlib
import json
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from polarlens import paths

Point = tuple[str, float, int, int]  # a curve, its value, the time and the step
_JOURNAL = "journal.jsonl"


@dataclass
class Run:
    """What is known of a run. Times are in milliseconds, as MLflow's are."""

    name: str
    started: int
    updated: int
    status: str = "RUNNING"
    inputs: str | None = None  # a digest, by which a training finds the run that it resumes
    result: str | None = None  # a digest, by which a finished model's run is found
    tags: dict[str, str] = field(default_factory=dict)
    parameters: dict[str, str] = field(default_factory=dict)
    points: list[Point] = field(default_factory=list)
    scores: dict[str, float] = field(default_factory=dict)
    children: list[str] = field(default_factory=list)  # their results
    register_as: str | None = None


@dataclass(frozen=True)
class Entry:
    folder: Path

    @property
    def journal(self) -> Path:
        return self.folder / _JOURNAL

    @property
    def artifacts(self) -> Path:
        return self.folder / "artifacts"

    @property
    def lock(self) -> Path:
        return self.folder / "lock"

    def add(self, **fields: Any) -> None:
        """Add to the run's dictionaries and lists, and replace its other fields."""
        with self.journal.open("a", encoding="utf-8") as journal:
            journal.write(json.dumps({"updated": now(), **fields}) + "\n")

    def read(self) -> Run | None:
        """Return the run, or None if not even its first line is whole."""
        is_written = is_locked(self.lock)  # first, or a run that ends meanwhile would seem killed
        known: dict[str, Any] = {}
        for line in self.journal.read_bytes().splitlines():
            with suppress(ValueError):  # a kill or a full disk can cut a line short
                for name, value in json.loads(line).items():
                    if isinstance(value, dict):
                        known.setdefault(name, {}).update(value)
                    elif isinstance(value, list):
                        known.setdefault(name, []).extend(value)
                    else:
                        known[name] = value
        known.setdefault("status", "RUNNING" if is_written else "KILLED")
        return Run(**known) if "name" in known else None


def now() -> int:
    return time.time_ns() // 1_000_000


def home() -> Path:
    return paths.checkout() / paths.MLFLOW


def outbox() -> Path:
    """Return the outbox for this process's MLflow settings, which another's need not share."""
    settings = sorted(item for item in os.environ.items() if item[0].startswith("MLFLOW_"))
    return home() / "waiting" / hashlib.sha256(json.dumps(settings).encode()).hexdigest()[:6]


def entries(box: Path) -> list[Entry]:
    """List an outbox's entries, the oldest first."""
    return [Entry(journal.parent) for journal in sorted(box.glob(f"*/{_JOURNAL}"))]


@contextmanager
def new_entry() -> Iterator[Entry]:
    """Yield an entry, which the sender sees from its first line on."""
    entry = Entry(outbox() / f"{time.time_ns()}-{os.getpid()}")
    entry.folder.mkdir(parents=True)
    with FileLock(entry.lock):
        try:
            yield entry
        except BaseException:
            if not entry.journal.exists():
                shutil.rmtree(entry.folder, ignore_errors=True)
            raise


def is_locked(path: Path) -> bool:
    try:
        with FileLock(path, timeout=0):
            return False
    except Timeout:
        return True
