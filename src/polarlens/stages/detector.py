"""Write one language's detector, with its model card."""

from pathlib import Path

from polarlens import params
from polarlens.classifier.folder import load_classifier
from polarlens.corpus import polar
from polarlens.corpus.labels import POLARIZATION
from polarlens.corpus.parts import HELD_OUT, read_parts
from polarlens.corpus.settings import Corpus
from polarlens.detector.assemble import assemble
from polarlens.detector.card import write_card
from polarlens.detector.settings import Plan
from polarlens.evaluation.decisions import decide, refuse_one_class
from polarlens.evaluation.scores import score_subtasks
from polarlens.files import read_json, read_table, write_json


def main(language: str) -> None:
    plan = Plan.model_validate(read_json(f"data/detector/{language}/plan.json"))
    train = read_table(f"data/detector/{language}/train.csv")
    held_out = read_parts(language, *HELD_OUT)
    trained = sorted(Path("models/encoders", language).iterdir())
    encoders = {folder.name: load_classifier(folder) for folder in trained}
    own = train[train["corpus"] == language]
    detector, probabilities = assemble(language, encoders, own, held_out, plan.lowercase)

    decisions = decide(probabilities, detector.thresholds)
    refuse_one_class(decisions[[POLARIZATION]], f"the {language} detector")
    made = train["model_written"]
    record = {
        "language": language,
        "models": [tuning.model for tuning in plan.encoders.values()],
        "seeds": plan.seeds,
        "max_length": min(tuning.max_length for tuning in plan.encoders.values()),
        "remedy": plan.remedy,
        "lowercase": plan.lowercase,
        "source": params.read("corpus", Corpus).source,
        "training_posts": train.loc[~made, "corpus"].value_counts(sort=False).to_dict(),
        "contrast_posts": int(made.sum()),
        "own_corpora": sorted(set(train["corpus"]) - set(polar.languages())),
        "held_out_posts": len(held_out),
        "thresholds": detector.thresholds,
        "validation": score_subtasks(held_out.set_index("id"), decisions, language),
    }
    folder = Path("models/detector", language)
    detector.save(folder)
    write_card(record, folder)
    write_json(record, f"metrics/detectors/{language}.json")
