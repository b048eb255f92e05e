"""Write one detector's training posts and plan, which others' settings then cannot touch."""

from polarlens import params
from polarlens.corpus.labels import LABELS
from polarlens.corpus.parts import read_parts
from polarlens.detector.gathering import gather_posts, plan_for
from polarlens.detector.settings import Detectors
from polarlens.files import write_json, write_table
from polarlens.lexicon.settings import Lexicon, Mask


def main(language: str) -> None:
    settings = params.read("detector", Detectors)
    lexicon, mask = params.read("lexicon", Lexicon), params.read("mask", Mask)
    corpora = {name: read_parts(name, "train") for name in [language, *settings.train_with]}
    plan, labels = plan_for(language, corpora, settings), list(corpora[language].filter(LABELS))
    posts = gather_posts(corpora, labels, plan, settings.contrasts, lexicon, mask)
    write_table(posts, f"data/detector/{language}/train.csv")
    write_json(plan.model_dump(), f"data/detector/{language}/plan.json")
