"""Score a file of posts into a CSV file, a chunk at a time."""

import hashlib
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from importlib.metadata import version
from itertools import islice
from pathlib import Path

import pandas as pd
from tqdm import tqdm

from polarlens.analysis.output import InputChanged, resumable
from polarlens.analysis.spreadsheet import as_csv
from polarlens.detector.model import Detector
from polarlens.errors import PolarlensError
from polarlens.readers.posts import Post, PostFile

# A scorer takes chunks of texts and yields a table of verdicts for each, in the same order.
Scorer = Callable[[Iterable[list[str]]], Iterator[pd.DataFrame]]

HEADER = b"id,status,.*,p_"
CHUNK_POSTS = 1024
CHUNK_CHARACTERS = 5_000_000

# While the encoders have one chunk, the next is read and prepared.
CHUNKS_AT_ONCE = 2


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
    source = _Snapshot(post_file)
    reading = (source.digest, post_file.options, post_file.fields, post_file.columns)
    job = hashlib.sha256(repr((reading, model, version("polarlens"))).encode()).hexdigest()
    with resumable(out, job) as output:
        try:
            with closing(scored_chunks(post_file, scorer, output.rows)) as chunks:
                for rows in chunks:
                    source.check_stamp()
                    output.append(as_csv(rows, header=not output.rows), len(rows))
        except (PolarlensError, FileNotFoundError):
            source.check_content()  # a file that is being rewritten can look damaged
            raise
        source.check_content()
        counts: Counter[str] = Counter()
        with pd.read_csv(output.path, usecols=["status"], chunksize=20_000) as statuses:
            for chunk in statuses:
                counts.update(chunk["status"])
    return counts


def model_digest(folder: Path) -> str:
    """Hash the files that decide a detector's scores, and not a result that is kept among them."""
    paths = [*folder.glob("*.json"), *folder.glob("*.safetensors"), *folder.glob("encoders/*/*")]
    files = {path.relative_to(folder).as_posix(): _digest(path) for path in paths if path.is_file()}
    return hashlib.sha256(repr(sorted(files.items())).encode()).hexdigest()


class _Snapshot:
    """What an input was when it was hashed. Each check raises `InputChanged` if it is no longer."""

    def __init__(self, post_file: PostFile) -> None:
        self._path = post_file.path
        self._changed = InputChanged(
            f"{post_file.name} changed while it was read. Score it again once it is complete."
        )
        self._first_stamp = self._stamp()
        self.digest = _digest(self._path)

    def check_stamp(self) -> None:
        if self._stamp() != self._first_stamp:
            raise self._changed

    def check_content(self) -> None:
        self.check_stamp()
        if _digest(self._path) != self.digest:
            raise self._changed

    def _stamp(self) -> tuple[int, int] | None:
        try:
            status = self._path.stat()
        except FileNotFoundError:
            return None
        return status.st_size, status.st_mtime_ns


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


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


def score_here(
    chunks: Iterable[list[str]], model: Path, fast: bool, any_language: bool
) -> Iterator[pd.DataFrame]:
    return score_with(Detector.load(model, fast), chunks, any_language)


def score_with(
    detector: Detector, chunks: Iterable[list[str]], any_language: bool
) -> Iterator[pd.DataFrame]:
    running: deque[Future[pd.DataFrame]] = deque()
    pool = ThreadPoolExecutor(CHUNKS_AT_ONCE)
    try:
        for texts in chunks:
            running.append(pool.submit(detector.predict, texts, any_language))
            if len(running) == CHUNKS_AT_ONCE:
                yield running.popleft().result()
        yield from (job.result() for job in running)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # Ctrl-C should not wait for a chunk
