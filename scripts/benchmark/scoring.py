"""Scoring a file with a detector, against `transformers.pipeline` on its first encoder."""

import subprocess
import tempfile
from pathlib import Path
from statistics import median
from typing import Any

import pandas as pd

from benchmark.measure import Figures, apart, compared, in_turns, now
from polarlens.analysis.local import score_with
from polarlens.analysis.predict import predict_file
from polarlens.corpus.split import HELD_OUT, read_parts
from polarlens.detector.model import Detector
from polarlens.evaluation.thresholds import decide
from polarlens.files import read_json
from polarlens.readers.posts import PostFile
from polarlens.readers.records import ReadOptions
from polarlens.transformer.inference.predictor import Predictor

PEERS_POSTS = 500


def speed(folder: Path) -> list[Figures]:
    texts = read_parts("eng", "train", *HELD_OUT, "official_texts")["text"].drop_duplicates()
    encoder = folder / "encoders" / read_json(folder / "detector.json")["encoders"][0]
    few = texts.sample(min(PEERS_POSTS, len(texts)), random_state=0).tolist()
    stock, as_stored, full, fast = in_turns(
        *((pipeline, encoder, few, dtype) for dtype in ("float32", "auto")),
        *((polarlens, folder, texts, fast) for fast in (False, True)),
    )
    unrounded = apart(in_fp32, folder)["quality"]
    peer, work = "`pipeline` on its encoder, fp32", f"Score a file of {len(texts):,} posts"
    return [
        compared(work, peer, 12, full, stock | {"quality": unrounded}),
        compared(work, "`pipeline`, in the stored precision", None, full, as_stored),
        compared(f"{work}, `--fast`", peer, 60, fast, stock | {"quality": unrounded}),
    ]


def polarlens(folder: Path, texts: pd.Series, fast: bool) -> Figures:
    detector = Detector.load(folder, fast)
    detector.predict(texts.head(8))
    with tempfile.TemporaryDirectory() as work:
        texts.to_csv(posts := Path(work, "posts.csv"), index=False)
        start, out = now(), Path(work, "scored.csv")
        predict_file(
            PostFile(posts, ReadOptions()), lambda c: score_with(detector, c, False), out, ""
        )
        rate = len(texts) / (now() - start)
    return {"rate": rate, "quality": _test_scores(detector)}


def pipeline(encoder: Path, texts: list[str], dtype: str) -> Figures:
    import transformers

    classify = transformers.pipeline("text-classification", str(encoder), top_k=None, dtype=dtype)
    classify(texts[:8])
    start = now()
    classify(texts, truncation=True)
    return {"rate": len(texts) / (now() - start)}


def in_fp32(folder: Path) -> Figures:
    """Score the whole detector with its encoders run by transformers, in fp32."""
    from polarlens.transformer.classifier import load_classifier

    class Unrounded:
        def __init__(self, rounded: Predictor) -> None:
            self._classifier, self.tokens = load_classifier(rounded.folder), rounded.tokens
            self._classifier.model.float()

        def logits(self, posts: list[str]) -> Any:
            return self._classifier.predict_logits(posts).numpy()

    detector: Any = Detector.load(folder)
    detector.encoders.update({name: Unrounded(e) for name, e in detector.encoders.items()})
    return {"quality": _test_scores(detector)}


def _test_scores(detector: Detector) -> dict[str, float]:
    """Score the official test posts, since the detector has trained on all the others."""
    from polarlens.evaluation.metrics import score_subtasks  # slow to import
    from polarlens.experiments.results import detector_result

    gold = detector_result("eng").parts["test"]
    verdicts = decide(detector.probabilities(gold["text"]), detector.thresholds)
    scores = score_subtasks(gold, verdicts, "eng")
    return {f"macro-F1, {subtask}": score["macro"]["f1"] for subtask, score in scores.items()}


def _seconds(arguments: list[str]) -> float:
    start = now()
    subprocess.run(["polarlens", *arguments], check=True, capture_output=True)
    return now() - start


def start_up(folder: Path) -> dict[str, float]:
    """Return the seconds that each command takes, as the median of five runs."""
    text = ["--text", "They all want to ruin this country", "--model", str(folder)]
    commands = {"--help": ["--help"], "predict --text": ["predict", *text]}
    return {name: median(_seconds(words) for _ in range(5)) for name, words in commands.items()}
