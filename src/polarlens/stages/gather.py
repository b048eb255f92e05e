"""Write one detector's training posts and plan, which others' settings then cannot touch."""

import pandas as pd

from polarlens import params
from polarlens.corpus.labels import LABELS
from polarlens.detector.settings import Detectors
from polarlens.files import read_table, write_json, write_table
from polarlens.lexicon.settings import Lexicon, Mask
from polarlens.shortcut.remedies import apply_remedy


def main(language: str) -> None:
    settings = params.read("detector", Detectors)
    lexicon, mask = params.read("lexicon", Lexicon), params.read("mask", Mask)
    parts = []
    for name in dict.fromkeys([language, *settings.train_with]):
        posts = read_table(f"data/split/{name}/train.csv").assign(corpus=name)
        if settings.lowercase:
            posts["text"] = posts["text"].map(str.lower)
        parts.append(apply_remedy(settings.remedy, posts, lexicon, mask))
    # The detector has its own language's labels; other corpora are blank where they lack one.
    columns = ["id", "corpus", "text", "weight", *parts[0].filter(LABELS)]
    write_table(pd.concat(parts)[columns], f"data/detector/{language}/train.csv")
    write_json(settings.plan(language).model_dump(), f"data/detector/{language}/plan.json")
