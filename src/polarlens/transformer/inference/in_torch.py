"""Score with torch, on a GPU or with a classifier of any architecture.

Torch picks kernels by a batch's shape, and each rounds differently. To keep a post's score
independent of other posts, its own length sets the batch's shape, and filler rows complete it.
"""

from pathlib import Path
from threading import Lock

import numpy as np
import torch
from numpy.typing import NDArray

from polarlens.transformer.batches import batches_by_length
from polarlens.transformer.classifier import load_classifier

# Tokens per batch, and the multiple to which lengths are rounded up.
ON_A_CPU, ON_A_GPU = (384, 8), (16384, 32)
# One call at a time: it keeps the device busy.
_DEVICE = Lock()


class InTorch:
    def __init__(self, folder: Path) -> None:
        self._classifier = classifier = load_classifier(folder)
        device = classifier.model.eval().device
        self._tokens_per_batch, self._step = ON_A_GPU if device.type == "cuda" else ON_A_CPU

    @torch.no_grad()
    def logits(self, tokens: list[list[int]]) -> NDArray[np.float64]:
        classifier, order, parts = self._classifier, [], []
        padded = (min(classifier.max_length, n + -n % self._step) for n in map(len, tokens))
        with _DEVICE:
            for length, rows in batches_by_length(padded, self._tokens_per_batch):
                # A long filler row sets the length, and a short one ensures that there is a mask.
                filler, spare = tokens[0][:1], max(1, self._tokens_per_batch // length) - len(rows)
                posts = [*(tokens[row] for row in rows), filler * length, *[filler] * (spare + 1)]
                parts.append(classifier.logits(classifier.batch(posts))[: len(rows)])
                order += rows
            logits = np.empty((len(tokens), len(classifier.labels)))
            if parts:
                logits[order] = torch.cat(parts).cpu().numpy()
        return logits
