"""Store one detector's probabilities for every post that it did not train on."""

from polarlens.corpus.parts import UNSEEN, read_parts
from polarlens.detector.model import Detector
from polarlens.files import write_table


def main(language: str) -> None:
    posts = read_parts(language, *UNSEEN)
    probabilities = Detector.load(f"models/detector/{language}").probabilities(posts["text"])
    table = probabilities.set_index(posts["id"]).round(6).reset_index()
    write_table(table, f"data/predictions/{language}/detector.csv")
