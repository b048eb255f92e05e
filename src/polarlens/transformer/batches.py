"""Batch posts by length, to limit padding: at random for training, exactly for scoring."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from random import Random
from typing import TypeVar

T = TypeVar("T")

# Sorting within pools, not the whole epoch, gives each post new neighbours every epoch.
BATCHES_PER_POOL = 50


def epoch_batches(lengths: Sequence[int], batch_size: int, random: Random) -> list[list[int]]:
    order = random.sample(range(len(lengths)), len(lengths))
    batches = [
        batch
        for pool in chunks(order, batch_size * BATCHES_PER_POOL)
        for batch in chunks(sorted(pool, key=lengths.__getitem__), batch_size)
    ]
    random.shuffle(batches)
    return batches


def chunks(items: list[T], size: int) -> list[list[T]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def batches_by_length(
    lengths: Iterable[int], tokens_per_batch: int
) -> Iterator[tuple[int, list[int]]]:
    """Yield (length, rows) for batches of one length, so that no score depends on other posts."""
    by_length = defaultdict(list)
    for row, length in enumerate(lengths):
        by_length[length].append(row)
    for length, rows in by_length.items():
        for batch in chunks(rows, max(1, tokens_per_batch // length)):
            yield length, batch
