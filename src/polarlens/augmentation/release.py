"""The Hausa posts that Augment-Judge-Train's author generated with Gemini (Phan Duc, 2026)."""

from pathlib import Path

import pandas as pd

from polarlens.corpus.download import Publication
from polarlens.corpus.labelled_csv import parse_labelled_csv
from polarlens.corpus.labels import POLARIZATION

AJT = Publication(
    url="https://raw.githubusercontent.com/kelvin2250/SemEval2026_Task9/"
    "b79b4f8678bb5d8f98ac99dd0e730595954d3e59",
    mirror_folder="ajt",
    checksums=Path(__file__).with_name("release.sha256"),
)


def released_posts() -> pd.DataFrame:
    """The three nested sets as one table, in which each set is a prefix: df_3, df_2, df_1."""
    sets = [
        parse_labelled_csv(AJT.get(name), name, [POLARIZATION])
        for name in sorted(AJT.files(), reverse=True)
    ]
    # A text may stand twice in a set. Both stay, for screening to count.
    numbered = [posts.assign(repeat=posts.groupby("text").cumcount()) for posts in sets]
    return pd.concat(numbered, ignore_index=True).drop_duplicates().drop(columns="repeat")
