"""Normalize one language, split its train file, and part the official texts from their labels."""

import pandas as pd

from polarlens import params
from polarlens.corpus.settings import Split
from polarlens.corpus.split import normalized, split_posts
from polarlens.files import read_table, write_table
from polarlens.shortcut.probes import probe_sentences


def main(language: str) -> None:
    def load(part: str) -> pd.DataFrame:
        return normalized(read_table(f"data/raw/{language}/{part}.csv"))

    parts = split_posts(load("train"), params.read("split", Split))
    official = pd.concat(load(part).assign(part=part) for part in ("dev", "test"))
    parts["official_texts"] = official[["id", "text"]]
    parts["probes"] = probe_sentences(language)
    write_table(official.drop(columns="text"), f"data/gold/{language}.csv")
    for name, posts in parts.items():
        write_table(posts, f"data/split/{language}/{name}.csv")
