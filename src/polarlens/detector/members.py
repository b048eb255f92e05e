"""The log-odds that a detector blends: the mean of its encoders', and the n-grams'."""

from collections.abc import Iterable, Sequence

import numpy as np

from polarlens.detector.blend import Floats
from polarlens.detector.ngrams import Ngrams
from polarlens.inference.encoder import Encoder


def member_log_odds(encoders: Iterable[Encoder], ngrams: Ngrams, posts: Sequence[str]) -> Floats:
    return np.stack([mean_logits(encoders, posts), ngrams.logits(posts)], axis=-1)


def mean_logits(encoders: Iterable[Encoder], posts: Sequence[str]) -> Floats:
    return np.mean([encoder.logits(posts) for encoder in encoders], axis=0)
