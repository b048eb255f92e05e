"""The detector: load it, score posts with it, and save it as a self-contained folder."""

import shutil
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from itertools import chain
from pathlib import Path
from typing import Any, Self

import emoji
import numpy as np
import pandas as pd
from safetensors.numpy import load_file, save_file

from polarlens.corpus.text import bare, clean_post, words
from polarlens.detector.blend import Blend, as_probabilities, component_log_odds
from polarlens.detector.bundled import unpacked
from polarlens.detector.folder import NGRAMS, RECORD, read_record, write_record
from polarlens.detector.ngrams import Ngrams
from polarlens.detector.serving import MLMODEL
from polarlens.detector.status import HAS_SCORE, Status, identifier, is_foreign
from polarlens.detector.texts import Texts, as_series
from polarlens.detector.windows import Windows
from polarlens.evaluation.thresholds import decide_for_analysts
from polarlens.files import write_text
from polarlens.readers.posts import is_deleted
from polarlens.readers.records import MAX_POST_CHARACTERS
from polarlens.transformer.inference.predictor import Predictor
from polarlens.transformer.manifest import damage_named

# This much of a post tells its language, and is all that a detector without windows reads.
BEGINNING = 10_000


@dataclass(frozen=True)
class Detector:
    """A trained model that tells whether posts are polarized, and in what way.

    It blends two components, transformer encoders and a linear n-gram model, into a calibrated
    probability for each label. Get one with `Detector.load`.

    Example:
        detector = Detector.load()
        verdicts = detector.predict(["The council meets on Monday"])
        verdicts[["status", "polarization", "p_polarization"]]

    Attributes:
        language: The corpus it was built for: a POLAR code such as "eng", the name of a corpus
            of your own, or "own labels" after `polarlens train FILE`.
        encoders: The transformer encoders by name. Their log-odds are averaged.
        ngrams: The logistic regression on hashed word and character n-grams.
        blend: The weights and intercepts that combine the two components for each label.
        thresholds: The probability from which each label gives the best F1. The keys are the
            detector's labels, in order. Those of the types and manifestations serve only the
            competition's metric; see `predict`.
        lowercase: Whether posts are lowercased before they are scored.
        written_in: The languages of its training posts, as py3langid's codes such as "en".
        lexicon: The terms that go with polarization in its training posts. They are used to
            explain a verdict, not to reach one.
        windows: How it reads long posts. A detector from polarlens 0.1.0 has None, and reads only
            their beginning.
    """

    language: str
    encoders: dict[str, Predictor]
    ngrams: Ngrams
    blend: Blend
    thresholds: dict[str, float]
    lowercase: bool
    written_in: list[str]
    lexicon: list[str]
    windows: Windows | None

    def predict(self, texts: Texts, any_language: bool = False) -> pd.DataFrame:
        """Return each text's status, and a verdict and a probability for every label.

        Only the author's own words count, without links, mentions, markup and quoted lines. A
        text's scores do not depend on the other texts.

        Args:
            texts: The posts as they were written: a list, a Series, or a DataFrame with a column
                that is named like a text. A single string is one post, and a missing value (None
                or NaN) is an empty one.
            any_language: Whether to score also the posts that are clearly in none of the
                languages of `written_in`.

        Returns:
            A row per text, in order, with the index of a Series or DataFrame and these columns:

            - `status`: "scored"; "shortened" if only the beginning was read; "empty" if the author
              wrote no word; "deleted" for a notice such as "[removed]"; or "other_language".
            - `<label>`: 1 if the probability reaches the label's threshold, else 0. A type or
              manifestation is 1 if the post is polarized, and it is then more likely than not.
            - `p_<label>`: the probability.

            Verdicts and probabilities are missing unless the status is "scored" or "shortened".

        Raises:
            PolarlensError: If a DataFrame has no clear text column, or an encoder gives a score
                that is not a finite number.
        """
        given = as_series(texts)
        order, raw = _distinct(given)
        posts = list(map(self._cleaned, raw))
        pairs = zip(raw, posts, strict=True)
        status = pd.Series([self._status(*pair, any_language) for pair in pairs], dtype=str)
        rows = status.index[status.isin(HAS_SCORE)]
        probabilities = self._probabilities([posts[row] for row in rows]).set_index(rows)
        decisions = decide_for_analysts(probabilities, self.thresholds).astype("Int64")
        verdicts = status.to_frame("status").join(decisions).join(probabilities.add_prefix("p_"))
        return verdicts.iloc[order].set_axis(given.index)

    def probabilities(self, texts: Texts) -> pd.DataFrame:
        """Return the probability of each label for every text, whatever its status.

        Unlike `predict`, this also scores empty, deleted and foreign posts.

        Args:
            texts: The posts, as for `predict`.

        Returns:
            A row per text, indexed as by `predict`, and a column per label, named without `p_`.
            A type or manifestation is never more probable than polarization.

        Raises:
            PolarlensError: As `predict` does.
        """
        given = as_series(texts)
        return self._probabilities(list(map(self._cleaned, given))).set_axis(given.index)

    def _cleaned(self, text: str) -> str:
        return clean_post(text[: self._reach])

    @property
    def _reach(self) -> int:
        return MAX_POST_CHARACTERS if self.windows else BEGINNING

    def _probabilities(self, posts: list[str]) -> pd.DataFrame:
        labels = list(self.thresholds)
        if not posts:
            return pd.DataFrame(columns=labels, dtype=float)
        log_odds, counts = self.by_window([bare(post, self.lowercase) for post in posts])
        pooled = self.windows.pooled(log_odds, counts, labels) if self.windows else log_odds
        return as_probabilities(pooled, labels)

    def by_window(self, posts: list[str]) -> tuple[np.ndarray, list[int]]:
        """Return the log-odds of every window of some bare posts, and how many each post has."""
        cut = [self.windows.of(p, self._overflows) if self.windows else [p] for p in posts]
        order, read = _distinct(chain(*cut))
        components = component_log_odds(self.encoders.values(), self.ngrams, read)
        return self.blend.log_odds(components)[order], list(map(len, cut))

    def _status(self, raw: str, post: str, any_language: bool) -> Status:
        text = bare(post)
        if is_deleted(raw):
            return Status.DELETED
        if not words(text):
            return Status.EMPTY
        languages = [] if any_language else self.written_in
        if is_foreign(text[:BEGINNING] if raw.isascii() else _without_emoji(raw), languages):
            return Status.OTHER_LANGUAGE
        cut_off = not self.windows and self._overflows(bare(post, self.lowercase))
        return Status.SHORTENED if cut_off or len(raw) > self._reach else Status.SCORED

    def _overflows(self, post: str) -> bool:
        return any(encoder.overflows(post) for encoder in self.encoders.values())

    def save(self, folder: Path, fast: "Detector") -> None:
        """Write this detector and `fast`, which has its own encoders and calibration."""
        (folder / RECORD).unlink(missing_ok=True)
        for name, encoder in (self.encoders | fast.encoders).items():
            shutil.copytree(encoder.folder, folder / "encoders" / name, dirs_exist_ok=True)
        save_file(self.ngrams.tensors(), folder / NGRAMS)
        write_text(MLMODEL, folder / "MLmodel")
        record = {
            "language": self.language,
            "lowercase": self.lowercase,
            "written_in": self.written_in,
            **self._calibration(),
            "fast": fast._calibration(),
            "lexicon": self.lexicon,
        }
        write_record(record, folder)

    def _calibration(self) -> dict[str, Any]:
        return {
            "encoders": list(self.encoders),
            "thresholds": self.thresholds,
            "blend": {name: values.tolist() for name, values in vars(self.blend).items()},
            "windows": self.windows and asdict(self.windows),
        }

    @classmethod
    def load(cls, folder: str | Path | None = None, fast: bool = False) -> Self:
        """Load a detector, without pickle.

        Args:
            folder: A folder that `polarlens train` or the pipeline's `detector` stage wrote, which
                loads offline. Without one, this is the English detector that comes with
                polarlens; its pretrained encoders are downloaded on first use.
            fast: Whether to use the student, one shallow encoder with its own blend and
                thresholds, in place of the encoders. It is quicker and a little less accurate.

        Returns:
            The detector, ready to score posts.

        Raises:
            PolarlensError: If the folder holds no finished detector, a file of it is missing or
                damaged, or its format is newer or older than this version of polarlens reads.
        """
        folder = unpacked() if folder is None else Path(folder)
        with damage_named(folder), ThreadPoolExecutor() as pool:
            pool.submit(identifier)  # load the language identifier while the encoders load
            record = read_record(folder, fast)
            return cls(
                record["language"],
                {name: Predictor(folder / "encoders" / name) for name in record["encoders"]},
                Ngrams.from_tensors(load_file(folder / NGRAMS)),
                Blend(**{name: np.array(values) for name, values in record["blend"].items()}),
                record["thresholds"],
                record["lowercase"],
                record["written_in"],
                record["lexicon"],
                Windows(**record["windows"]) if record.get("windows") else None,
            )


def _without_emoji(raw: str) -> str:
    """Clean a post without spelling out its emoji, whose English names would hide its language."""
    return bare(clean_post(emoji.replace_emoji(raw[:BEGINNING], " ")))


def _distinct(texts: Iterable[str]) -> tuple[list[int], list[str]]:
    """Return each text's index among the distinct texts, and those, to score a repost only once."""
    places: dict[str, int] = {}
    return [places.setdefault(text, len(places)) for text in texts], list(places)
