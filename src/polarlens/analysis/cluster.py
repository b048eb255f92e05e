"""Score on a Ray cluster. Its nodes need polarlens, but neither the model nor the file."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from polarlens.environment import DEVICE_VARIABLE
from polarlens.errors import PolarlensError

# Chunks under way at a time, for each CPU of the cluster. It bounds the driver's memory.
CHUNKS_PER_CPU = 4


def score_on_ray(
    chunks: Iterable[list[str]], address: str, model: Path, fast: bool, any_language: bool
) -> Iterator[pd.DataFrame]:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        import ray
    except ImportError:
        raise PolarlensError("--ray needs polarlens's extra `ray`") from None
    try:
        ray.init(address, log_to_driver=False, logging_level="ERROR")
    except (ConnectionError, ValueError) as error:
        raise PolarlensError(f"cannot join the Ray cluster at {address}: {error}") from None
    try:
        context = ray.data.DataContext.get_current()
        context.execution_options.preserve_order, context.enable_progress_bars = True, False
        paths = (path for path in model.rglob("*") if path.is_file())
        files = ray.put({str(path.relative_to(model)): path.read_bytes() for path in paths})
        options = {"files": [files], "fast": fast, "any_language": any_language}
        size, chunks = CHUNKS_PER_CPU * int(ray.cluster_resources().get("CPU", 1)), iter(chunks)
        while window := list(islice(chunks, size)):
            # Send bytes, since Arrow refuses the half emoji that exports hold.
            blocks = [
                pd.DataFrame({"text": [t.encode(errors="ignore") for t in c]}) for c in window
            ]
            scored = ray.data.from_pandas(blocks).map_batches(
                _score, batch_size=None, batch_format="pandas", fn_kwargs=options
            )
            verdicts, start = scored.to_pandas(), 0
            for chunk in window:
                yield _typed(verdicts[start : (start := start + len(chunk))])
    finally:
        ray.shutdown()


def _typed(verdicts: pd.DataFrame) -> pd.DataFrame:
    """Restore the column types that `Detector.predict` gives, which Ray may have changed."""
    labels = verdicts.columns[1 : (len(verdicts.columns) + 1) // 2]
    kinds = dict.fromkeys(labels, "Int64") | {f"p_{label}": float for label in labels}
    return verdicts.astype(kinds).reset_index(drop=True)


def _score(batch: pd.DataFrame, files: list[Any], fast: bool, any_language: bool) -> pd.DataFrame:
    texts = [text.decode() for text in batch["text"]]
    return _detector(files[0], fast).predict(texts, any_language)


@cache
def _detector(files: Any, fast: bool) -> Any:
    """Load the detector from the files in Ray's object store, once per worker."""
    import ray

    from polarlens.detector.model import Detector

    # Ray gives these tasks a core each, but does not hide a node's GPUs, which they would fill.
    os.environ[DEVICE_VARIABLE] = "cpu"
    with tempfile.TemporaryDirectory() as folder:
        for name, content in ray.get(files).items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(content)
        return Detector.load(folder, fast)
