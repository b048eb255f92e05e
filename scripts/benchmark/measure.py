"""Measure each contender in a process of its own, so that none gains from another's settings."""

import re
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

Figures = dict[str, Any]
GIB = 2**30
ROUNDS = 3


def apart(contender: Callable[..., Figures], *arguments: Any) -> Figures:
    """Run a contender in a new process, and return its figures with its peak memory."""
    print(f"Measuring {contender.__module__}.{contender.__name__}", file=sys.stderr, flush=True)
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(_with_memory, contender, *arguments).result()


def in_turns(*contenders: tuple[Any, ...]) -> list[Figures]:
    """Return the median run of each. They take turns, as a machine's speed drifts by the minute."""
    return [median_run(runs) for runs in all_turns([contenders] * ROUNDS)]


def all_turns(rounds: Sequence[Sequence[tuple[Any, ...]]]) -> list[tuple[Figures, ...]]:
    """Run each round's contenders one after another, and return the runs of each contender."""
    return list(zip(*([apart(*contender) for contender in turn] for turn in rounds), strict=True))


def median_run(runs: Sequence[Figures]) -> Figures:
    """Return the run with the median rate, and add every turn's rate to show their spread."""
    middle = sorted(runs, key=lambda run: run["rate"])[len(runs) // 2]
    return middle | {"turns": [run["rate"] for run in runs]}


def _with_memory(contender: Callable[..., Figures], *arguments: Any) -> Figures:
    figures = contender(*arguments)
    # Linux's own record; getrusage would give the parent's peak where that is higher.
    status = Path("/proc/self/status")
    if status.exists() and (peak := re.search(r"VmHWM:\s*(\d+)", status.read_text())):
        figures["peak_gib"] = int(peak[1]) * 1024 / GIB
    if (torch := sys.modules.get("torch")) and torch.cuda.is_available():
        figures["peak_gpu_gib"] = torch.cuda.max_memory_allocated() / GIB
    return figures


def now() -> float:
    """Read the clock, once a GPU has done what it was given."""
    if (torch := sys.modules.get("torch")) and torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter()


def compared(work: str, peer: str, target: float | None, ours: Figures, theirs: Figures) -> Figures:
    return {"work": work, "peer": peer, "target": target, "ours": ours, "theirs": theirs}
