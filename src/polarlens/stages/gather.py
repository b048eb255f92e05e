"""Write one detector's training posts and plan, which others' settings then cannot touch."""

import pandas as pd

from polarlens import params
from polarlens.corpus.labels import LABELS
from polarlens.corpus.parts import read_parts
from polarlens.detector.settings import Detectors, Plan
from polarlens.files import write_json, write_table
from polarlens.lexicon.settings import Lexicon, Mask
from polarlens.shortcut.contrasts import contrast_posts
from polarlens.shortcut.letter_case import case_misleads
from polarlens.shortcut.remedies import apply_remedy


def main(language: str) -> None:
    settings = params.read("detector", Detectors)
    lexicon, mask = params.read("lexicon", Lexicon), params.read("mask", Mask)
    corpora = {name: read_parts(name, "train") for name in [language, *settings.train_with]}
    misleading = any(map(case_misleads, corpora.values()))
    lowercase = misleading if settings.lowercase == "auto" else settings.lowercase

    def cased(posts: pd.DataFrame) -> pd.DataFrame:
        return posts.assign(text=posts["text"].map(str.lower)) if lowercase else posts

    parts = []
    for name, posts in corpora.items():
        real = apply_remedy(settings.remedy, cased(posts), lexicon, mask)
        parts.append(real.assign(corpus=name, model_written=False))
        if settings.contrasts:
            parts.append(cased(contrast_posts(name)).assign(corpus=name, model_written=True))
    # The detector has its own language's labels; other corpora are blank where they lack one.
    columns = ["id", "corpus", "model_written", "text", "weight", *parts[0].filter(LABELS)]
    write_table(pd.concat(parts)[columns], f"data/detector/{language}/train.csv")
    encoders = settings.encoders_of(language)
    plan = Plan(
        encoders=encoders, seeds=settings.seeds, remedy=settings.remedy, lowercase=lowercase
    )
    write_json(plan.model_dump(), f"data/detector/{language}/plan.json")
