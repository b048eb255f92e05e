"""The official score of a set of predictions."""

from polarlens.competition.tables import Tables
from polarlens.errors import PolarlensError
from polarlens.evaluation.f1 import macro_f1
from polarlens.evaluation.join import require_same_ids


def official_scores(predictions: Tables, gold: Tables) -> dict[tuple[str, str], float]:
    """Macro-F1 for each language and subtask that both sides have."""
    scores = {}
    for key in sorted(predictions.keys() & gold.keys()):
        task, ids = " ".join(key), gold[key].index
        require_same_ids(ids, ids.unique(), f"the gold for {task}")
        require_same_ids(predictions[key].index, ids, f"the prediction for {task}")
        scores[key] = macro_f1(gold[key], predictions[key].loc[ids])
    scored_subtasks = {subtask for _, subtask in scores}
    for (language, subtask), table in predictions.items():
        # A stray id falls under another language, where it would go unnoticed.
        if subtask in scored_subtasks and all(language != known for known, _ in gold):
            require_same_ids(table.index, table.index[:0], f"the prediction for {subtask}")
    if not scores:
        sides = [", ".join(map(" ".join, tables)) for tables in (predictions, gold)]
        raise PolarlensError(f"the predictions are for {sides[0]}, but the gold is for {sides[1]}")
    return scores
