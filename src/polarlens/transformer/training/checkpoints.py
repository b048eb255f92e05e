"""Save training state between steps, so that a killed run resumes where it stopped.

Checkpoints are kept outside the stage's outputs, which DVC deletes before it runs the stage.
"""

import hashlib
import json
import os
import time
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch

from polarlens.errors import PolarlensError
from polarlens.files import replacing

INTERVAL_VARIABLE = "POLARLENS_CHECKPOINT_SECONDS"


class Checkpoint:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self._interval = float(os.environ.get(INTERVAL_VARIABLE) or 120)
        except ValueError:
            raise PolarlensError(f"{INTERVAL_VARIABLE} must be a number") from None
        self._saved_at = time.monotonic()

    def load(self) -> dict[str, Any] | None:
        return torch.load(self.path, "cpu", weights_only=True) if self.path.exists() else None

    def is_due(self) -> bool:
        return time.monotonic() - self._saved_at >= self._interval

    def save(self, state: dict[str, Any]) -> None:
        try:
            with replacing(self.path) as file:
                torch.save(state, file)
        except RuntimeError as error:  # torch reports a failed write this way
            raise PolarlensError(f"cannot write {self.path}: {error.__context__}") from error
        self._saved_at = time.monotonic()


class Checkpoints:
    """The checkpoints of one stage, which removes them once its models are saved."""

    def __init__(self, folder: Path, fingerprint: str) -> None:
        self._folder, self._fingerprint = folder, fingerprint
        self._keys: list[str] = []

    def of(self, *inputs: object) -> Checkpoint:
        """Return the checkpoint for exactly these inputs, this code and these library versions."""
        digest = hashlib.sha256(json.dumps([self._fingerprint, *inputs]).encode())
        for library in ("torch", "transformers", "peft"):
            digest.update(version(library).encode())
        self._keys.append(digest.hexdigest())
        return Checkpoint(self._folder / f"{self._keys[-1]}.pt")

    def remove(self) -> None:
        for key in self._keys:
            for path in self._folder.glob(f"{key}.*"):
                path.unlink(missing_ok=True)
