"""Prepare a language's posts from outside POLAR: some to train on, and others to measure with."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from polarlens.corpus.catalogue import CATALOGUE, read_corpus
from polarlens.corpus.labels import POLARIZATION, TYPES
from polarlens.corpus.text import bare, clean_post, words
from polarlens.files import read_table
from polarlens.seeds import shuffled

# A corpus is measured on at most this many posts, with its classes equally common.
SAMPLE_POSTS = 800
LONG_POSTS, LONG_CHARACTERS = 200, (600, 2000)
_COLUMNS = ["id", "corpus", "part", "text", "hostile"]


class Outside(NamedTuple):
    train: pd.DataFrame  # with a model's labels for polarization and its types
    unlabelled: pd.DataFrame  # other posts of the training parts, for the student
    long: pd.DataFrame  # long, calm posts of the training parts
    dev: pd.DataFrame  # to measure with, under the corpora's own labels


def outside_posts(
    language: str, polar: Iterable[str], published: bool = True
) -> tuple[Outside, pd.DataFrame]:
    """Return the posts to build with and the test posts, without copies of the texts in `polar`.

    Without `published`, nothing is downloaded, and only the bundled probes remain.
    """
    names = [name for name, s in CATALOGUE.items() if s.language == language and published]
    tables = [_probes(language), *(read_corpus(name).assign(corpus=name) for name in names)]
    posts = pd.concat(tables, ignore_index=True)
    posts["text"] = posts["text"].map(clean_post)
    # A text that is in two parts stays only in the one that is further from training.
    order = posts["part"].map({"test": 0, "dev": 1, "train": 2}).argsort(kind="stable")
    posts, gists = posts.iloc[order], posts["text"].iloc[order].map(gist)
    posts = shuffled(posts[~gists.duplicated() & ~gists.isin({"", *map(gist, polar)})], "outside")

    train, labels = posts[posts["part"] == "train"], _model_labels(names)
    others = train[~train["id"].isin(labels["id"])]
    long = others[others["text"].str.len().between(*LONG_CHARACTERS) & (others["hostile"] == 0)]
    outside = Outside(
        train[["id", "corpus", "text"]].merge(labels),
        _evenly(others[others["text"].str.len() < LONG_CHARACTERS[0]])[["id", "text"]],
        long.head(LONG_POSTS)[["id", "text"]],
        _sample(posts[posts["part"] == "dev"]),
    )
    return outside, _sample(posts[posts["part"] == "test"])


def gist(post: str) -> str:
    """Return a cleaned post's words, by which copies of it are recognized."""
    return " ".join(words(bare(post)))


def _probes(language: str) -> pd.DataFrame:
    """Read the model-written probes. Each kind counts as a corpus, and half of it is for tests."""
    path = Path(__file__).with_name("outside_probes") / f"{language}.csv"
    if not path.exists():
        return pd.DataFrame(columns=_COLUMNS).astype(str).astype({"hostile": float})
    probes = read_table(path).rename(columns={"kind": "corpus", POLARIZATION: "hostile"})
    ids, parts = probes["corpus"] + "-" + probes.index.astype(str), probes.index % 2
    return probes.assign(id=ids, part=parts.map({0: "dev", 1: "test"}))[_COLUMNS]


def _model_labels(names: list[str]) -> pd.DataFrame:
    labels = read_table(Path(__file__).with_name("outside_labels.csv"))
    return labels[labels["id"].str.partition("-")[0].isin(names)][["id", POLARIZATION, *TYPES]]


def _evenly(posts: pd.DataFrame) -> pd.DataFrame:
    """Order posts so that every corpus and class takes its turn."""
    turns = posts.groupby(["corpus", "hostile"], dropna=False).cumcount()
    return posts.iloc[turns.argsort(kind="stable")]


def _sample(posts: pd.DataFrame) -> pd.DataFrame:
    samples = [posts.head(0)]
    for _, corpus in posts.dropna(subset="hostile").groupby("corpus"):
        sizes = corpus["hostile"].value_counts()
        samples.append(corpus.groupby("hostile").head(min(*sizes, SAMPLE_POSTS // len(sizes))))
    return pd.concat(samples)[["id", "corpus", "text", "hostile"]].astype({"hostile": int})
