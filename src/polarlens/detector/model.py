"""The detector: load it, score posts with it, and save it as a folder."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from safetensors.numpy import load_file, save_file

from polarlens.detector.blend import Blend, as_probabilities
from polarlens.detector.bundled import unpacked
from polarlens.detector.folder import NGRAMS, RECORD, read_record, write_record
from polarlens.detector.ngrams import Ngrams
from polarlens.detector.preparation import Pieces, Preparation, Prepared
from polarlens.detector.serving import MLMODEL
from polarlens.detector.status import HAS_SCORE, identifier
from polarlens.detector.texts import Texts, as_series
from polarlens.detector.windows import Floats, Windows
from polarlens.evaluation.thresholds import decide_for_analysts
from polarlens.files import write_text
from polarlens.transformer.inference.predictor import Predictor
from polarlens.transformer.manifest import damage_named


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
        return self.verdicts(self.preparation.prepared(given, any_language)).set_axis(given.index)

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
        given, preparation = as_series(texts), self.preparation
        pieces = preparation.pieces(map(preparation.as_read, given))
        return self._probabilities(pieces).set_axis(given.index)

    @property
    def preparation(self) -> Preparation:
        """The first half of `predict`, which needs no encoder's weights."""
        tokens = [encoder.tokens for encoder in self.encoders.values()]
        return Preparation(tokens, self.ngrams, self.lowercase, self.written_in, self.windows)

    def verdicts(self, prepared: Prepared) -> pd.DataFrame:
        """Do the second half of `predict`."""
        status = pd.Series(prepared.statuses, dtype=str)
        rows = status.index[status.isin(HAS_SCORE)]
        probabilities = self._probabilities(prepared.pieces).set_index(rows)
        decisions = decide_for_analysts(probabilities, self.thresholds).astype("Int64")
        verdicts = status.to_frame("status").join(decisions).join(probabilities.add_prefix("p_"))
        return verdicts.iloc[prepared.order].reset_index(drop=True)

    def by_window(self, pieces: Pieces) -> Floats:
        """Return the blended log-odds of every window of some posts."""
        logits = [encoder.logits(pieces.texts) for encoder in self.encoders.values()]
        components = np.stack([np.mean(logits, axis=0), pieces.ngram_logits], axis=-1)
        return self.blend.log_odds(components)[pieces.order]

    def _probabilities(self, pieces: Pieces) -> pd.DataFrame:
        labels = list(self.thresholds)
        if not pieces.texts:
            return pd.DataFrame(columns=labels, dtype=float)
        log_odds = self.by_window(pieces)
        pooled = self.windows.pooled(log_odds, pieces.counts, labels) if self.windows else log_odds
        return as_probabilities(pooled, labels)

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
                loads offline unless it has a QLoRA member. Without one, this is the English
                detector that comes with polarlens; its bases are downloaded on first use.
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
