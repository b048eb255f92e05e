"""Score every model, ensemble and detector. It is the first stage to read the official labels."""

from typing import Any

from polarlens import params
from polarlens.corpus.settings import Corpus
from polarlens.evaluation.decisions import refuse_one_class
from polarlens.evaluation.entries import SAMPLE_WARNING, read_entries
from polarlens.evaluation.scores import score_subtasks
from polarlens.files import write_json


def main() -> None:
    headline: dict[str, Any] = {}
    records = {}
    for name, entry in read_entries(params.read("languages", list[str])).items():
        refuse_one_class(entry.decisions.loc[entry.parts["validation"].index], name)
        scores = {p: score_subtasks(gold, entry.decisions, name) for p, gold in entry.parts.items()}
        records[name] = {
            "system": entry.system,
            "language": entry.language,
            "models": entry.models,
            "validation_is_optimistic": entry.validation_is_optimistic,
            "scores": scores,
        }
        if entry.system != "member":
            f1 = {subtask: score["macro"]["f1"] for subtask, score in scores["test"].items()}
            headline.setdefault(entry.system, {}).setdefault(entry.language, {}).update(f1)
    sample = params.read("corpus", Corpus).source == "sample"
    warning = {"warning": SAMPLE_WARNING} if sample else {}
    write_json(warning | headline, "metrics/scores.json")
    details = {"profile": params.read("profile", str), "models": records}
    write_json(warning | details, "metrics/details.json")
