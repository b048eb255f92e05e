"""Store one model's probabilities for every post that it did not train on."""

from pathlib import Path

import pandas as pd

from polarlens.classifier.folder import load_classifier
from polarlens.corpus.parts import UNSEEN, read_parts
from polarlens.files import write_table


def main(group: str, name: str, language: str) -> None:
    classifier = load_classifier(Path("models", group, name))
    posts = read_parts(language, *UNSEEN)
    probabilities = classifier.predict_logits(posts["text"]).double().sigmoid().numpy()
    table = pd.DataFrame(probabilities, posts["id"], classifier.labels).round(6)
    write_table(table.reset_index(), f"data/predictions/{language}/{group}/{name}.csv")
