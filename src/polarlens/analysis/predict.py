"""Score a file of posts into a CSV file, a chunk at a time."""

import hashlib
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import pandas as pd
from tqdm import tqdm

from polarlens.analysis.output import inert, resumable
from polarlens.detector.model import Detector
from polarlens.readers.posts import Post, PostFile

# A scorer takes chunks of texts and yields a table of verdicts for each, in the same order.
Scorer = Callable[[Iterable[list[str]]], Iterator[pd.DataFrame]]

HEADER = b"id,status,.*,p_"
CHUNK_POSTS = 1024
CHUNK_CHARACTERS = 5_000_000
# A spreadsheet's cell holds at most 32,767 characters.
CELL_CHARACTERS = 32_000

# While the encoders have one chunk, the next is read and prepared.
CHUNKS_AT_ONCE = 2


def scored_chunks(post_file: PostFile, scorer: Scorer, done: int = 0) -> Iterator[pd.DataFrame]:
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


def as_csv(rows: pd.DataFrame, header: bool) -> bytes:
    # With CRLF, the writer also quotes a cell that holds a lone CR.
    text = rows.to_csv(index=False, header=header, lineterminator="\r\n", float_format="%.4f")
    return text.encode(errors="replace")


def predict_file(post_file: PostFile, scorer: Scorer, out: Path, model: str) -> Counter[str]:
    """Score a file into `out` and count each status. `model` identifies the scorer on resuming."""
    with post_file.path.open("rb") as file:
        content = hashlib.file_digest(file, "sha256").hexdigest()
    job = hashlib.sha256(repr((content, post_file.options, model)).encode()).hexdigest()
    with resumable(out, job) as output:
        for rows in scored_chunks(post_file, scorer, output.rows):
            output.append(as_csv(rows, header=not output.rows), len(rows))
    counts: Counter[str] = Counter()
    for chunk in pd.read_csv(out, usecols=["status"], chunksize=20_000):
        counts.update(chunk["status"])
    return counts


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
    def column(values: Iterable[str]) -> list[str]:
        # pandas would read a cell only as far as a NUL.
        return [inert(value[:CELL_CHARACTERS].replace("\0", "")) for value in values]

    columns = {"id": column(post.id for post in posts)}
    columns |= {inert(name): values for name, values in verdicts.items()}
    columns |= {"date": [post.date for post in posts], "text": column(p.text for p in posts)}
    for name in other_columns:
        title = name
        # A p_ column would pass for a label's probability.
        while title in columns or title.startswith("p_"):
            title = f"input_{title}"
        columns[inert(title)] = column(post.cells.get(name, "") for post in posts)
    return pd.DataFrame(columns)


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
