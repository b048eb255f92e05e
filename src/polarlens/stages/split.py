"""Normalize one language, split its train file, and part the official texts from their labels."""

import pandas as pd

from polarlens import params
from polarlens.corpus.labels import LABELS
from polarlens.corpus.normalize import normalize
from polarlens.corpus.settings import Split
from polarlens.corpus.split import split_posts
from polarlens.files import read_table, write_table
from polarlens.shortcut.probes import probe_sentences

# An empty cell would read back as missing, and a decoder needs at least one token.
EMPTY_POST = "."


def main(language: str) -> None:
    def load(part: str) -> pd.DataFrame:
        posts = read_table(f"data/raw/{language}/{part}.csv").filter(["id", "text", *LABELS])
        return posts.assign(text=posts["text"].fillna("").map(normalize).replace("", EMPTY_POST))

    parts = split_posts(load("train"), params.read("split", Split))
    official = pd.concat(load(part).assign(part=part) for part in ("dev", "test"))
    parts["official_texts"] = official[["id", "text"]]
    parts["probes"] = probe_sentences(language)
    write_table(official.drop(columns="text"), f"data/gold/{language}.csv")
    for name, posts in parts.items():
        write_table(posts, f"data/split/{language}/{name}.csv")
