"""Store one detector's probabilities for every post that it did not train on."""

import pandas as pd

from polarlens.detector.model import Detector
from polarlens.files import read_table, write_table

UNSEEN = ["validation", "internal_test", "official_texts", "probes"]


def main(language: str) -> None:
    posts = pd.concat(read_table(f"data/split/{language}/{part}.csv") for part in UNSEEN)
    probabilities = Detector.load(f"models/detector/{language}").probabilities(posts["text"])
    table = probabilities.set_index(posts["id"]).round(6).reset_index()
    write_table(table, f"data/predictions/{language}/detector.csv")
