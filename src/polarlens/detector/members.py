"""The log-odds that a detector blends: the mean of its encoders', and the n-grams'."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
import torch

from polarlens.classifier.model import Classifier
from polarlens.detector.blend import Floats
from polarlens.detector.ngrams import Ngrams
from polarlens.errors import PolarlensError

TOKENS_PER_BATCH = 2048


def member_log_odds(encoders: Iterable[Classifier], ngrams: Ngrams, posts: Sequence[str]) -> Floats:
    encoded = np.mean([_unpadded_logits(encoder, posts) for encoder in encoders], axis=0)
    if not np.isfinite(encoded).all():
        raise PolarlensError("an encoder has diverged: a score is not a number")
    return np.stack([encoded, ngrams.logits(posts)], axis=-1)


@torch.no_grad()
def _unpadded_logits(encoder: Classifier, posts: Sequence[str]) -> Floats:
    """Only posts of one length share a batch: in bf16, padding would move a post's score."""
    encoder.model.eval()
    tokens, by_length = encoder.encode(posts), defaultdict(list)
    for row, post in enumerate(tokens):
        by_length[len(post)].append(row)
    logits = np.empty((len(posts), len(encoder.labels)))
    for length, rows in by_length.items():
        size = max(1, TOKENS_PER_BATCH // length)
        for batch in (rows[start : start + size] for start in range(0, len(rows), size)):
            logits[batch] = encoder.logits([tokens[row] for row in batch]).cpu().numpy()
    return logits
