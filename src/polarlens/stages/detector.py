"""Write one language's detector, with its model card."""

from pathlib import Path

from polarlens import params
from polarlens.classifier.folder import load_classifier
from polarlens.corpus.parts import HELD_OUT, read_parts
from polarlens.corpus.settings import Corpus
from polarlens.detector.assemble import assemble
from polarlens.detector.card import describe, write_card
from polarlens.detector.settings import Plan
from polarlens.evaluation.scores import score_subtasks
from polarlens.files import read_json, read_table, write_json
from polarlens.lexicon.settings import Lexicon


def main(language: str) -> None:
    plan = Plan.model_validate(read_json(f"data/detector/{language}/plan.json"))
    train = read_table(f"data/detector/{language}/train.csv")
    held_out, lexicon = read_parts(language, *HELD_OUT), params.read("lexicon", Lexicon)
    trained = sorted(Path("models/encoders", language).iterdir())
    encoders = {folder.name: load_classifier(folder) for folder in trained}
    own = train[train["corpus"] == language]
    detector, decisions = assemble(language, encoders, own, held_out, plan.lowercase, lexicon)

    record = describe(detector, plan, train, params.read("corpus", Corpus).source) | {
        "held_out_posts": len(held_out),
        "validation": score_subtasks(held_out.set_index("id"), decisions, language),
    }
    folder = Path("models/detector", language)
    detector.save(folder)
    write_card(record, folder)
    write_json(record, f"metrics/detectors/{language}.json")
