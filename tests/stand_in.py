"""A scorer that needs no model, for tests of what happens around the scoring."""

from pathlib import Path

import pandas as pd

from polarlens.analysis.predict import predict_file
from polarlens.readers.posts import PostFile
from polarlens.readers.records import ReadOptions


def verdicts(texts, labels=("polarization",)):
    """Flag the posts that say "liars" for every label."""
    flags = pd.Series([int("liars" in text) for text in texts], dtype="Int64")
    scores = {f"p_{label}": 0.1 + 0.8 * flags.astype(float) for label in labels}
    return pd.DataFrame({"status": "scored", **dict.fromkeys(labels, flags), **scores})


def score(source, out="scored.csv", labels=("polarization",), model="", each_chunk=None):
    def scorer(chunks):
        for texts in chunks:
            if each_chunk:
                each_chunk(texts)
            yield verdicts(texts, labels)

    return predict_file(PostFile(Path(source), ReadOptions()), scorer, Path(out), model)
