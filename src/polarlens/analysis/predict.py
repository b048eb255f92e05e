"""Score a file of posts into a CSV file, a chunk at a time."""

import hashlib
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from importlib.metadata import version
from itertools import islice
from pathlib import Path

import pandas as pd
from tqdm import tqdm

from polarlens.analysis.output import resumable
from polarlens.analysis.spreadsheet import as_csv
from polarlens.detector.folder import RECORD, SCORING_FILES, checksums
from polarlens.errors import PolarlensError
from polarlens.files import checksum
from polarlens.readers.posts import Post, PostFile

# A scorer takes chunks of texts and yields a table of verdicts for each, in the same order.
Scorer = Callable[[Iterable[list[str]]], Iterator[pd.DataFrame]]

HEADER = b"id,status,.*,p_"
CHUNK_POSTS = 1024
CHUNK_CHARACTERS = 5_000_000


def scored_chunks(post_file: PostFile, scorer: Scorer, done: int = 0) -> Generator[pd.DataFrame]:
    """Yield the output rows chunk by chunk, skipping the first `done` posts."""
    waiting: deque[list[Post]] = deque()

    def texts() -> Iterator[list[str]]:
        for chunk in _chunks(islice(post_file, done, None)):
            waiting.append(chunk)
            yield [post.text for post in chunk]

    with tqdm(
        desc="scoring", total=post_file.size, initial=done, unit=" posts", delay=1
    ) as progress:
        for verdicts in scorer(texts()):
            yield _rows(waiting.popleft(), verdicts, post_file.other_columns)
            progress.update(len(verdicts))


def predict_file(post_file: PostFile, scorer: Scorer, out: Path, model: str) -> Counter[str]:
    """Score a file into `out` and count each status. `model` identifies the scorer on resuming."""
    content = checksum(post_file.path)
    reading = (content, post_file.options, post_file.fields, post_file.columns)
    job = hashlib.sha256(repr((reading, model, version("polarlens"))).encode()).hexdigest()
    with resumable(out, job) as output:
        with closing(scored_chunks(post_file, scorer, output.rows)) as chunks:
            for rows in chunks:
                output.append(as_csv(rows, header=not output.rows), len(rows))
        # The reader yields no post of a changed file, but misses a change after its last read.
        if not post_file.path.exists() or checksum(post_file.path) != content:
            raise PolarlensError(
                f"{post_file.name}: it changed while it was scored; run again once it is complete"
            )
        counts: Counter[str] = Counter()
        with pd.read_csv(output.path, usecols=["status"], chunksize=20_000) as statuses:
            for chunk in statuses:
                counts.update(chunk["status"])
    return counts


def model_digest(folder: Path) -> str:
    """Hash the files that decide a detector's scores, and not a result that is kept among them."""
    return hashlib.sha256(repr(checksums(folder, RECORD, *SCORING_FILES)).encode()).hexdigest()


def _chunks(posts: Iterable[Post]) -> Iterator[list[Post]]:
    chunk: list[Post] = []
    characters = 0
    for post in posts:
        chunk.append(post)
        characters += sum(map(len, post.cells.values()))
        if len(chunk) == CHUNK_POSTS or characters > CHUNK_CHARACTERS:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk


def _rows(posts: list[Post], verdicts: pd.DataFrame, other_columns: list[str]) -> pd.DataFrame:
    columns = {"id": [post.id for post in posts], **verdicts.reset_index(drop=True)}
    columns |= {"date": [post.date for post in posts], "text": [post.text for post in posts]}
    for name in other_columns:
        title = name
        # A p_ column would pass for a label's probability.
        while title.strip() in columns or title.strip().startswith("p_"):
            title = f"input_{title}"
        columns[title] = [post.cells.get(name, "") for post in posts]
    # pandas' own strings refuse the half emoji that exports hold.
    return pd.DataFrame(
        {
            name: pd.Series(values, dtype=object) if isinstance(values, list) else values
            for name, values in columns.items()
        }
    )
