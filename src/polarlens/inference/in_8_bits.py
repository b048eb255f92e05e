"""Score with a BERT-like classifier on a CPU, a batch on each core."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from polarlens.inference.batches import of_one_length
from polarlens.inference.bert import Bert

TOKENS_PER_BATCH = 384
# A call keeps every core busy, and more threads than cores evict each other's states.
_CORES = Lock()


class In8Bits:
    def __init__(self, folder: Path, config: dict[str, Any], max_length: int) -> None:
        self._bert, self._outputs = Bert(folder, config), len(config["id2label"])
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(max_length)

    def logits(self, posts: Sequence[str]) -> NDArray[np.float64]:
        tokens = [encoded.ids for encoded in self._tokenizer.encode_batch_fast(list(posts))]
        logits = np.empty((len(posts), self._outputs))

        def score(batch: tuple[int, list[int]]) -> None:
            _, rows = batch
            logits[rows] = self._bert.logits(np.array([tokens[row] for row in rows]))

        with _CORES, ThreadPoolExecutor(_threads()) as pool:
            list(pool.map(score, of_one_length(map(len, tokens), TOKENS_PER_BATCH)))
        return logits

    def overflows(self, post: str) -> bool:
        return bool(self._tokenizer.encode(post).overflowing)


def _threads() -> int | None:
    """Ray and parallel jobs give each process its share of the cores by this variable."""
    share = os.environ.get("OMP_NUM_THREADS", "")
    return (share.isdecimal() and int(share)) or os.cpu_count()
