"""The stages that prepare, assemble and run a detector. Its encoders train in `training`."""

import pandas as pd

from polarlens import params, paths
from polarlens.corpus.labels import LABELS
from polarlens.corpus.outside import Outside
from polarlens.corpus.settings import Corpus, Lexicon, Mask
from polarlens.corpus.split import HELD_OUT, read_parts, read_unseen
from polarlens.detector.assemble import assemble
from polarlens.detector.card import describe, held_out_scores, write_card
from polarlens.detector.model import Detector
from polarlens.detector.settings import DetectorSettings, Plan
from polarlens.detector.training_posts import Posts, gather_posts, plan_for
from polarlens.files import read_json, read_table, write_json, write_table


def gather(language: str) -> None:
    """Write one detector's posts and plan, which shield it from others' settings."""
    settings = params.read("detector", DetectorSettings)
    lexicon, mask = params.read("lexicon", Lexicon), params.read("mask", Mask)
    names = [language, *settings.train_with]
    corpora = {name: read_parts(name, "train", *HELD_OUT) for name in names}
    outside = Outside(*(read_table(paths.outside(language, part)) for part in Outside._fields))
    plan, labels = plan_for(language, corpora, settings), list(corpora[language].filter(LABELS))
    posts = gather_posts(corpora, outside, labels, plan, settings, lexicon, mask)
    for part, table in posts._asdict().items():
        write_table(table, paths.detector_posts(language, part))
    write_json(plan.model_dump(), paths.detector_plan(language))


def build(language: str) -> None:
    """Write one language's detector with its model card, and its probabilities out of fold."""
    plan = Plan.model_validate(read_json(paths.detector_plan(language)))
    posts = Posts(*(read_table(paths.detector_posts(language, part)) for part in Posts._fields))
    encoders, student = paths.model("encoders", language), paths.model("students", language)
    logits, lexicon = read_table(encoders / paths.HELD_OUT_LOGITS), params.read("lexicon", Lexicon)
    built = assemble(language, plan, encoders, student, posts, logits, lexicon)

    record = describe(built.detector, plan, posts.train, params.read("corpus", Corpus).source)
    record |= held_out_scores(built, posts.held_out, read_table(paths.outside(language, "dev")))
    built.save(folder := paths.model("detector", language))
    write_card(record, folder)
    write_json(record, folder / paths.TRAINING_RECORD)
    write_table(built.out_of_fold.round(6).reset_index(), paths.out_of_fold(language))


def detect(language: str) -> None:
    """Store one detector's probabilities: out of fold for its own posts, else as users get them."""
    texts = read_unseen(language).set_index("id")["text"]
    probabilities = Detector.load(paths.model("detector", language)).probabilities(texts)
    tables = [read_table(paths.out_of_fold(language)), probabilities.round(6).reset_index()]
    write_table(pd.concat(tables), paths.system_predictions(language, "detector"))
