"""Choose the nine models' thresholds on validation. Subtask 1 keeps 0.5."""

from polarlens.corpus.labels import POLARIZATION, SUBTASKS
from polarlens.evaluation.join import CUT, rows_for
from polarlens.evaluation.study import STUDY
from polarlens.evaluation.thresholds import best_threshold
from polarlens.files import read_table, write_json


def main() -> None:
    gold = read_table("data/split/eng/validation.csv").set_index("id")
    thresholds = {}
    for name, (_, subtask) in STUDY.items():
        predictions = read_table(f"data/predictions/eng/study/{name}.csv").set_index("id")
        held_out = rows_for(gold.index, predictions, name)
        thresholds[name] = {
            label: CUT if label == POLARIZATION else best_threshold(gold[label], held_out[label])
            for label in SUBTASKS[subtask]
        }
    write_json(thresholds, "metrics/thresholds.json")
