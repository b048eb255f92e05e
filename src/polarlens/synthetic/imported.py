"""Import synthetic posts from a user's file or from the Augment-Judge-Train release."""

from pathlib import Path

import pandas as pd

from polarlens import paths
from polarlens.corpus.download import Publication
from polarlens.corpus.labelled import parse_labelled_csv
from polarlens.corpus.labels import POLARIZATION, SUBTASKS
from polarlens.corpus.text import clean_post
from polarlens.errors import PolarlensError
from polarlens.synthetic.screening import Screen

# The Hausa posts that Augment-Judge-Train's author generated with Gemini (Phan Duc, 2026).
AJT = Publication(
    url="https://raw.githubusercontent.com/kelvin2250/SemEval2026_Task9/"
    "b79b4f8678bb5d8f98ac99dd0e730595954d3e59",
    mirror_folder="ajt",
    checksums=Path(__file__).with_name("release.sha256"),
)


def read_source(folder: str, name: str, labels: list[str]) -> pd.DataFrame:
    path = paths.synthetic_source(folder, name)
    if not path.is_file():
        raise PolarlensError(f"the source {path} does not exist")
    return parse_labelled_csv(path.read_bytes(), str(path), labels)


def read_counterfactuals(name: str, subtask: str) -> pd.DataFrame:
    """Read a file's counterfactuals for one subtask. Subtasks 2 and 3 take the polarized ones."""
    if subtask == "subtask1":
        return read_source("counterfactuals", name, [POLARIZATION])
    posts = read_source("counterfactuals", name, [POLARIZATION, *SUBTASKS[subtask]])
    return posts[posts[POLARIZATION] == 1]


def as_synthetic(posts: pd.DataFrame, origin: str, real: pd.DataFrame) -> pd.DataFrame:
    """Return the posts in order, with an id and an origin, and screened like generated ones."""
    screen = Screen(originals=real["text"])
    texts = posts["text"].map(clean_post)
    table = posts.assign(text=texts, origin=origin, dropped=[screen.fault(text) for text in texts])
    table.insert(0, "id", [f"imported-{number}" for number in range(len(table))])
    return table


def released_posts() -> pd.DataFrame:
    """Return the three nested sets as one table that has each as a prefix: df_3, df_2, df_1."""
    sets = [
        parse_labelled_csv(AJT.get(name), name, [POLARIZATION])
        for name in sorted(AJT.files(), reverse=True)
    ]
    # A text may occur twice in a set. Keep both, so that screening counts the duplicate.
    numbered = [posts.assign(repeat=posts.groupby("text").cumcount()) for posts in sets]
    return pd.concat(numbered, ignore_index=True).drop_duplicates().drop(columns="repeat")
