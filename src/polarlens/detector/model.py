"""The detector: load it, score posts with it, and save it as a self-contained folder."""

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

from polarlens.corpus.text import bare, clean_post, words
from polarlens.detector.blend import Blend, component_log_odds
from polarlens.detector.ngrams import Ngrams
from polarlens.detector.serving import MLMODEL
from polarlens.detector.status import HAS_SCORE, Status, identifier, is_foreign
from polarlens.evaluation.thresholds import decide
from polarlens.files import read_manifest, write_json, write_text
from polarlens.readers.posts import is_deleted
from polarlens.transformer.inference.predictor import Predictor

FORMAT_VERSION = 2
MAX_CHARACTERS = 10_000


@dataclass(frozen=True)
class Detector:
    """A trained model that tells whether posts are polarized, and in what way.

    It blends two components, transformer encoders and a linear n-gram model, into a calibrated
    probability for each label. Get one with `Detector.load`. It works offline.

    Example:
        detector = Detector.load("models/detector/eng")
        verdicts = detector.predict(["The council meets on Monday"])
        verdicts[["status", "polarization", "p_polarization"]]

    Attributes:
        language: The corpus it was built for: a POLAR code such as "eng", the name of a corpus
            of your own, or "own labels" after `polarlens train FILE`.
        encoders: The transformer encoders by name. Their log-odds are averaged.
        ngrams: The logistic regression on hashed word and character n-grams.
        blend: The weights and intercepts that combine the two components for each label.
        thresholds: The probability from which each label is flagged. The keys are the detector's
            labels, in order. A rare label's threshold is far below 0.5.
        lowercase: Whether posts are lowercased before they are scored.
        written_in: The languages of its training posts, as py3langid's codes such as "en".
        lexicon: The terms that go with polarization in its training posts. They are used to
            explain a verdict, not to reach one.
    """

    language: str
    encoders: dict[str, Predictor]
    ngrams: Ngrams
    blend: Blend
    thresholds: dict[str, float]
    lowercase: bool
    written_in: list[str]
    lexicon: list[str]

    def predict(self, texts: Iterable[str | None], any_language: bool = False) -> pd.DataFrame:
        """Return each text's status, and a verdict and a probability for every label.

        Links and mentions are ignored, and a text's scores do not depend on the other texts.

        Args:
            texts: The posts as they were written. A single string is one post, and a missing
                value (None or NaN) is an empty one.
            any_language: Whether to score also the posts that are clearly in none of the
                languages of `written_in`.

        Returns:
            A row per text, in order and indexed from 0, with these columns:

            - `status`: "scored"; "shortened" if only the beginning was read; "empty" if there is
              no word besides links and mentions; "deleted" for a placeholder such as
              "[removed]"; or "other_language".
            - `<label>`: 1 if the probability reaches the label's threshold, else 0. A post that
              is not polarized gets 0 for every type and manifestation.
            - `p_<label>`: the probability.

            Verdicts and probabilities are missing unless the status is "scored" or "shortened".

        Raises:
            PolarlensError: If an encoder gives a score that is not a finite number.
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
        """Return the probability of each label for every text, whatever its status.

        Unlike `predict`, this also scores empty, deleted and foreign posts.

        Args:
            texts: The posts as they were written. A single string is one post.

        Returns:
            A row per text, in order and indexed from 0, and a column per label, named without
            `p_`. A type or manifestation is never more probable than polarization.

        Raises:
            PolarlensError: If an encoder gives a score that is not a finite number.
        """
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
        """Write this detector and `fast`, which has other encoders, blend and thresholds."""
        (folder / "detector.json").unlink(missing_ok=True)
        for name, encoder in (self.encoders | fast.encoders).items():
            shutil.copytree(encoder.folder, folder / "encoders" / name, dirs_exist_ok=True)
        save_file(vars(self.ngrams), folder / "ngrams.safetensors")
        write_text(MLMODEL, folder / "MLmodel")
        record = {
            "format_version": FORMAT_VERSION,
            "language": self.language,
            "lowercase": self.lowercase,
            "bare": True,  # part of the format: posts are read without links and mentions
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
        """Load a detector from its folder, without the network or pickle.

        Args:
            folder: A folder that `polarlens train` or the pipeline's `detector` stage wrote.
            fast: Whether to use the student, one shallow encoder with its own blend and
                thresholds, in place of the encoders. It is quicker and a little less accurate.

        Returns:
            The detector, ready to score posts.

        Raises:
            PolarlensError: If the folder holds no finished detector, or one in a format that is
                newer or older than this version of polarlens reads.
        """
        folder = Path(folder)
        record = read_manifest(folder, "detector", FORMAT_VERSION)
        record |= record["fast"] if fast else {}
        with ThreadPoolExecutor() as pool:
            pool.submit(identifier)  # load the language identifier while the encoders load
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
    """Clean a post without spelling out its emoji, whose English names would hide its language."""
    return bare(clean_post(emoji.replace_emoji(raw[:MAX_CHARACTERS], " ")))


def _distinct(texts: Iterable[str]) -> tuple[list[int], list[str]]:
    """Return each text's index among the distinct texts, and those, to score a repost only once."""
    places: dict[str, int] = {}
    return [places.setdefault(text, len(places)) for text in texts], list(places)


def _as_texts(texts: Iterable[str | None]) -> list[str]:
    several = [texts] if isinstance(texts, str) else texts
    return ["" if pd.isna(text) else str(text) for text in several]
