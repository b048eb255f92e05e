"""Score chunks of posts on this machine, and prepare the next ones while the encoders work."""

import multiprocessing
import os
import signal
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from threading import Thread
from typing import Any

import pandas as pd

from polarlens.detector.model import Detector
from polarlens.detector.preparation import Preparation, Prepared
from polarlens.environment import cores

CHUNKS_AT_ONCE = 2
# A GPU or many cores outrun what one process can prepare. Workers take seconds to start, so they
# join only once the chunks so far have taken as long.
CHUNKS_BEFORE_WORKERS = 16
CORES_PER_WORKER, MAX_WORKERS = 3, 8

_of_this_worker: Preparation


def score_here(
    chunks: Iterable[list[str]], model: Path, fast: bool, any_language: bool
) -> Iterator[pd.DataFrame]:
    return score_with(Detector.load(model, fast), chunks, any_language)


def score_with(
    detector: Detector, chunks: Iterable[list[str]], any_language: bool
) -> Iterator[pd.DataFrame]:
    """Yield the verdicts on each chunk, in order."""
    count, workers = min(cores() // CORES_PER_WORKER, MAX_WORKERS), None

    def score(texts: list[str]) -> pd.DataFrame:
        if workers is None:
            return detector.predict(texts, any_language)
        return detector.verdicts(workers.submit(_prepare, texts, any_language).result())

    running: deque[Future[pd.DataFrame]] = deque()
    threads = ThreadPoolExecutor(CHUNKS_AT_ONCE + count)
    try:
        for number, texts in enumerate(chunks):
            if count and number == CHUNKS_BEFORE_WORKERS:
                workers = _pool(count, detector.preparation)
            running.append(threads.submit(score, texts))
            if len(running) == CHUNKS_AT_ONCE + (count if workers else 0):
                yield running.popleft().result()
        yield from (job.result() for job in running)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)  # Ctrl-C should not wait for the encoders
        if workers:
            workers.shutdown(cancel_futures=True)


def _pool(count: int, preparation: Preparation) -> ProcessPoolExecutor:
    # A plain fork is not safe beside threads or CUDA. A server's forks share its imports.
    context: Any = multiprocessing.get_context("forkserver" if sys.platform == "linux" else "spawn")
    context.set_forkserver_preload([__name__])
    return ProcessPoolExecutor(count, context, _start_worker, (preparation,))


def _start_worker(preparation: Preparation) -> None:
    global _of_this_worker
    _of_this_worker = preparation
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the command itself answers Ctrl-C
    Thread(target=_end_with, args=[multiprocessing.parent_process()], daemon=True).start()


def _end_with(parent: Any) -> None:
    """End this process once its parent has, since a pool's workers outlive a killed one."""
    parent.join()
    os._exit(1)


def _prepare(texts: list[str], any_language: bool) -> Prepared:
    return _of_this_worker.prepared(texts, any_language)
