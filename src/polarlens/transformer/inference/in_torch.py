"""Score with torch, on a GPU or with a classifier of any architecture.

Torch picks kernels by a batch's shape, and each rounds differently. To keep a post's score
independent of other posts, its own length sets the batch's shape, and filler rows complete it.
"""

from collections.abc import Sequence
from pathlib import Path
from threading import Lock

import numpy as np
import torch
from numpy.typing import NDArray

from polarlens.transformer.batches import batches_by_length
from polarlens.transformer.classifier import load_classifier

# Tokens per batch, and the multiple to which lengths are rounded up.
ON_A_CPU, ON_A_GPU = (384, 8), (16384, 32)


class InTorch:
    def __init__(self, folder: Path) -> None:
        self._classifier = load_classifier(folder)
        model = self._classifier.model.eval()
        self._tokens_per_batch, self._step = ON_A_GPU if model.device.type == "cuda" else ON_A_CPU
        self._lock = Lock()  # the tokenizer changes its own settings at each call

    @torch.no_grad()
    def logits(self, posts: Sequence[str]) -> NDArray[np.float64]:
        classifier = self._classifier
        with self._lock:
            tokens = classifier.encode(posts)
        logits = np.empty((len(posts), len(classifier.labels)))
        padded = (min(classifier.max_length, n + -n % self._step) for n in map(len, tokens))
        for length, rows in batches_by_length(padded, self._tokens_per_batch):
            # A long filler row sets the length, and a short one ensures that there is a mask.
            filler, spare = tokens[0][:1], max(1, self._tokens_per_batch // length) - len(rows)
            batch = [*(tokens[row] for row in rows), filler * length, *[filler] * (spare + 1)]
            logits[rows] = classifier.logits(batch)[: len(rows)].cpu().numpy()
        return logits

    def overflows(self, post: str) -> bool:
        with self._lock:
            tokens = self._classifier.tokenizer.encode(post, verbose=False)
        return len(tokens) > self._classifier.max_length
