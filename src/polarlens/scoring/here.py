"""Score in this process."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import pandas as pd

from polarlens.detector.model import Detector

# While the encoders have one chunk, the next is read and prepared.
CHUNKS_AT_ONCE = 2


def score_here(
    chunks: Iterable[list[str]], model: Path, fast: bool, any_language: bool
) -> Iterator[pd.DataFrame]:
    return score_with(Detector.load(model, fast), chunks, any_language)


def score_with(
    detector: Detector, chunks: Iterable[list[str]], any_language: bool
) -> Iterator[pd.DataFrame]:
    running: deque[Future[pd.DataFrame]] = deque()
    with ThreadPoolExecutor(CHUNKS_AT_ONCE) as pool:
        for texts in chunks:
            running.append(pool.submit(detector.predict, texts, any_language))
            if len(running) == CHUNKS_AT_ONCE:
                yield running.popleft().result()
        yield from (job.result() for job in running)
