"""A detector, and the folder that holds all of it."""

import shutil
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import emoji
import numpy as np
import pandas as pd
from safetensors.numpy import load_file, save_file

from polarlens.corpus.text import MAX_CHARACTERS, bare, clean_post, words
from polarlens.detector.blend import Blend, component_log_odds
from polarlens.detector.ngrams import Ngrams
from polarlens.detector.serving import MLMODEL
from polarlens.detector.status import HAS_SCORE, Status, identifier, is_foreign
from polarlens.evaluation.thresholds import decide
from polarlens.files import read_manifest, write_json, write_text
from polarlens.readers.posts import is_deleted
from polarlens.transformer.inference.predictor import Predictor

FORMAT_VERSION = 2


@dataclass(frozen=True)
class Detector:
    language: str
    encoders: dict[str, Predictor]
    ngrams: Ngrams
    blend: Blend
    thresholds: dict[str, float]
    lowercase: bool
    written_in: list[str]  # the languages of its training posts
    lexicon: list[str]

    def predict(self, texts: Iterable[str | None], any_language: bool = False) -> pd.DataFrame:
        """A row per text: its `status`, and for each label a 0/1 column and `p_<label>`.

        The labels are missing where the status is neither scored nor shortened.
        """
        order, raw = _distinct(_as_texts(texts))
        posts = list(map(clean_post, raw))
        pairs = zip(raw, posts, strict=True)
        status = pd.Series([self._status(*pair, any_language) for pair in pairs], dtype=str)
        rows = status.index[status.isin(HAS_SCORE)]
        probabilities = self._probabilities([posts[row] for row in rows]).set_index(rows)
        decisions = decide(probabilities, self.thresholds).astype("Int64")
        verdicts = status.to_frame("status").join(decisions).join(probabilities.add_prefix("p_"))
        return verdicts.iloc[order].reset_index(drop=True)

    def probabilities(self, texts: Iterable[str]) -> pd.DataFrame:
        """Of every text, whatever its status."""
        return self._probabilities(list(map(clean_post, _as_texts(texts))))

    def _probabilities(self, posts: list[str]) -> pd.DataFrame:
        if not posts:
            return pd.DataFrame(columns=list(self.thresholds), dtype=float)
        order, read = _distinct(bare(post, self.lowercase) for post in posts)
        log_odds = component_log_odds(self.encoders.values(), self.ngrams, read)
        return self.blend.probabilities(log_odds[order], list(self.thresholds))

    def _status(self, raw: str, post: str, any_language: bool) -> Status:
        text = bare(post)
        if is_deleted(raw):
            return Status.DELETED
        if not words(text):
            return Status.EMPTY
        languages = [] if any_language else self.written_in
        if is_foreign(text if raw.isascii() else _without_emoji(raw), languages):
            return Status.OTHER_LANGUAGE
        too_long = len(raw) > MAX_CHARACTERS or self._overflows(bare(post, self.lowercase))
        return Status.SHORTENED if too_long else Status.SCORED

    def _overflows(self, post: str) -> bool:
        return any(encoder.overflows(post) for encoder in self.encoders.values())

    def save(self, folder: Path, fast: "Detector") -> None:
        """`fast` differs from this one only in its encoders, blend and thresholds."""
        (folder / "detector.json").unlink(missing_ok=True)
        for name, encoder in (self.encoders | fast.encoders).items():
            shutil.copytree(encoder.folder, folder / "encoders" / name, dirs_exist_ok=True)
        save_file(vars(self.ngrams), folder / "ngrams.safetensors")
        write_text(MLMODEL, folder / "MLmodel")
        record = {
            "format_version": FORMAT_VERSION,
            "language": self.language,
            "lowercase": self.lowercase,
            "bare": True,  # the format says so, and every detector reads bare posts
            "written_in": self.written_in,
            **self._calibration(),
            "fast": fast._calibration(),
            "lexicon": self.lexicon,
        }
        write_json(record, folder / "detector.json")

    def _calibration(self) -> dict[str, Any]:
        blend = {name: values.tolist() for name, values in vars(self.blend).items()}
        return {"encoders": list(self.encoders), "thresholds": self.thresholds, "blend": blend}

    @classmethod
    def load(cls, folder: str | Path, fast: bool = False) -> Self:
        """With `fast`, its student takes the encoders' place."""
        folder = Path(folder)
        record = read_manifest(folder, "detector", FORMAT_VERSION)
        record |= record["fast"] if fast else {}
        with ThreadPoolExecutor() as pool:
            pool.submit(identifier)  # it loads meanwhile
            encoders = {name: Predictor(folder / "encoders" / name) for name in record["encoders"]}
        return cls(
            record["language"],
            encoders,
            Ngrams(**load_file(folder / "ngrams.safetensors")),
            Blend(**{name: np.array(values) for name, values in record["blend"].items()}),
            record["thresholds"],
            record["lowercase"],
            record["written_in"],
            record["lexicon"],
        )


def _without_emoji(raw: str) -> str:
    """Their English names are no sign of a post's language."""
    return bare(clean_post(emoji.replace_emoji(raw[:MAX_CHARACTERS], " ")))


def _distinct(texts: Iterable[str]) -> tuple[list[int], list[str]]:
    """Each text's place among the distinct ones, and those. Reposts need scoring only once."""
    places: dict[str, int] = {}
    return [places.setdefault(text, len(places)) for text in texts], list(places)


def _as_texts(texts: Iterable[str | None]) -> list[str]:
    several = [texts] if isinstance(texts, str) else texts
    return ["" if pd.isna(text) else str(text) for text in several]
