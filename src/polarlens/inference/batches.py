"""Batches in which a post's score does not depend on the other posts."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from polarlens.training.batches import chunks


def of_one_length(lengths: Iterable[int], tokens_per_batch: int) -> Iterator[tuple[int, list[int]]]:
    """Each batch's length, and the rows of its posts."""
    by_length = defaultdict(list)
    for row, length in enumerate(lengths):
        by_length[length].append(row)
    for length, rows in by_length.items():
        for batch in chunks(rows, max(1, tokens_per_batch // length)):
            yield length, batch
