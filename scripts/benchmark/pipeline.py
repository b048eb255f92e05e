"""Time the whole of `make repro`, in a fresh clone of the last commit."""

import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

import psutil

from benchmark.measure import GIB, Figures
from scratch import PROJECT, SCRATCH, repro_in

SECONDS_BETWEEN_SAMPLES = 0.5


def whole_run() -> Figures:
    shutil.rmtree(clone := SCRATCH / "fresh", ignore_errors=True)
    subprocess.run(["git", "clone", "--quiet", PROJECT, clone], check=True)
    start, largest = time.monotonic(), 0
    with ThreadPoolExecutor(1) as thread:
        run = thread.submit(repro_in, clone, "1")
        # The system keeps no record of a forked stage's memory for us, so it is sampled.
        while wait([run], SECONDS_BETWEEN_SAMPLES).not_done:
            for process in psutil.Process().children(recursive=True):
                with suppress(psutil.NoSuchProcess):
                    largest = max(largest, process.memory_info().rss)
        run.result()
    return {"minutes": (time.monotonic() - start) / 60, "largest_process_gib": largest / GIB}
