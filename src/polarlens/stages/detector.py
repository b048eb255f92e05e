"""Write one language's detector, with its model card."""

from pathlib import Path

from polarlens import params
from polarlens.corpus.parts import HELD_OUT, read_parts
from polarlens.corpus.settings import Corpus
from polarlens.detector.assemble import assemble
from polarlens.detector.card import describe, held_out_scores, write_card
from polarlens.detector.settings import Plan
from polarlens.files import read_json, read_table, write_json
from polarlens.inference.encoder import Encoder
from polarlens.lexicon.settings import Lexicon


def main(language: str) -> None:
    plan = Plan.model_validate(read_json(f"data/detector/{language}/plan.json"))
    train = read_table(f"data/detector/{language}/train.csv")
    held_out, lexicon = read_parts(language, *HELD_OUT), params.read("lexicon", Lexicon)
    encoders = {name: Encoder(Path("models/encoders", language, name)) for name in plan.runs}
    student, own = Encoder(Path("models/students", language)), train[train["corpus"] == language]
    built = assemble(language, encoders, student, own, held_out, plan.lowercase, lexicon)

    record = describe(built.detector, plan, train, params.read("corpus", Corpus).source)
    record |= held_out_scores(built, held_out)
    folder = Path("models/detector", language)
    built.save(folder)
    write_card(record, folder)
    write_json(record, f"metrics/detectors/{language}.json")
