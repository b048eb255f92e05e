"""Open a saved classifier for scoring, with the fastest backend that this machine has."""

import shutil
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from polarlens.environment import chosen_device
from polarlens.errors import PolarlensError, require_training_extra
from polarlens.files import read_json
from polarlens.transformer.inference.tokens import Tokens
from polarlens.transformer.manifest import BERT_LIKE, damage_named, read_classifier


class Backend(Protocol):
    def logits(self, tokens: list[list[int]]) -> NDArray[np.float64]: ...


class Predictor:
    """A saved classifier that scores posts. Several threads may use it at once."""

    def __init__(self, folder: Path) -> None:
        record = read_classifier(folder)
        self.folder, self.labels = folder, record["labels"]
        with damage_named(folder):
            self.tokens = Tokens(folder, record["max_length"])
            self._backend = _backend(folder, record)

    def logits(self, posts: Sequence[str]) -> NDArray[np.float64]:
        if not np.isfinite(logits := self._backend.logits(self.tokens.of(posts))).all():
            raise PolarlensError(f"{self.folder} has diverged: a score is not a number")
        return logits


def _backend(folder: Path, record: dict[str, Any]) -> Backend:
    # Imported late: torch and transformers take seconds, and a CPU seldom needs them.
    config = None if record["adapts"] else read_json(folder / "config.json")
    if config and _is_bert_like(config, folder) and not _has_gpu():
        from polarlens.transformer.inference.bert import In8Bits

        return In8Bits(folder, config)
    require_training_extra(f"scoring with {folder}")
    from polarlens.transformer.inference.in_torch import InTorch

    return InTorch(folder)


def _is_bert_like(config: dict[str, Any], folder: Path) -> bool:
    return (
        config["model_type"] in BERT_LIKE
        and config["hidden_act"] == "gelu"
        and not config.get("is_decoder")
        and all((folder / name).exists() for name in ("tokenizer.json", "model.safetensors"))
    )


def _has_gpu() -> bool:
    if device := chosen_device():
        return device != "cpu"
    if not (shutil.which("nvidia-smi") and find_spec("torch") and find_spec("peft")):
        return False
    import torch

    return torch.cuda.is_available()
