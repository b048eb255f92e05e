"""The whole of `dvc repro`, in a fresh clone of the last commit."""

import resource
import shutil
import subprocess
import sys
import time

from benchmark.measure import GIB, Figures
from scratch import PROJECT, SCRATCH, repro_in


def whole_run() -> Figures:
    """Needs a process of its own, or the memory of an earlier part's processes would count."""
    shutil.rmtree(clone := SCRATCH / "fresh", ignore_errors=True)
    subprocess.run(["git", "clone", "--quiet", PROJECT, clone], check=True)
    start = time.monotonic()
    repro_in(clone, "1")
    unit = 1 if sys.platform == "darwin" else 1024
    largest = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * unit
    return {"minutes": (time.monotonic() - start) / 60, "largest_process_gib": largest / GIB}
