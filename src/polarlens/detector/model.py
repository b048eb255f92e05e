"""A detector, and the folder that holds all of it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from safetensors.numpy import load_file, save_file

from polarlens.classifier.folder import load_classifier, save_classifier
from polarlens.classifier.model import Classifier
from polarlens.corpus.normalize import normalize
from polarlens.detector.blend import Blend, Floats
from polarlens.detector.ngrams import Ngrams
from polarlens.detector.reading import Reading
from polarlens.evaluation.decisions import decide
from polarlens.files import read_manifest, write_json

FORMAT_VERSION = 2


@dataclass(frozen=True)
class Detector:
    language: str
    encoders: dict[str, Classifier]
    ngrams: Ngrams
    blend: Blend
    thresholds: dict[str, float]
    reading: Reading

    def predict(self, texts: Iterable[str]) -> pd.DataFrame:
        """A row per text: for each label a 0/1 column, and its probability as `p_<label>`."""
        probabilities = self.probabilities(texts)
        return decide(probabilities, self.thresholds).join(probabilities.add_prefix("p_"))

    def probabilities(self, texts: Iterable[str]) -> pd.DataFrame:
        posts = [normalize(text) for text in ([texts] if isinstance(texts, str) else texts)]
        if not posts:
            return pd.DataFrame(columns=list(self.thresholds), dtype=float)
        read = [self.reading(post) for post in posts]
        log_odds = member_log_odds(self.encoders.values(), self.ngrams, read)
        return self.blend.probabilities(log_odds, list(self.thresholds))

    def save(self, folder: Path) -> None:
        (folder / "detector.json").unlink(missing_ok=True)
        for name, encoder in self.encoders.items():
            save_classifier(encoder, folder / "encoders" / name)
        save_file(vars(self.ngrams), folder / "ngrams.safetensors")
        record = {
            "format_version": FORMAT_VERSION,
            "language": self.language,
            **vars(self.reading),
            "encoders": list(self.encoders),
            "thresholds": self.thresholds,
            "blend": {name: values.tolist() for name, values in vars(self.blend).items()},
        }
        write_json(record, folder / "detector.json")

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        folder = Path(folder)
        record = read_manifest(folder, "detector", FORMAT_VERSION)
        return cls(
            record["language"],
            {name: load_classifier(folder / "encoders" / name) for name in record["encoders"]},
            Ngrams(**load_file(folder / "ngrams.safetensors")),
            Blend(**{name: np.array(values) for name, values in record["blend"].items()}),
            record["thresholds"],
            Reading(record["lowercase"], record.get("bare", False)),  # format 1 read them all
        )


def member_log_odds(encoders: Iterable[Classifier], ngrams: Ngrams, posts: Sequence[str]) -> Floats:
    """The blend has two members: the mean of the encoders, and the n-grams."""
    encoded = np.mean([encoder.predict_logits(posts).numpy() for encoder in encoders], axis=0)
    return np.stack([encoded, ngrams.logits(posts)], axis=-1)
