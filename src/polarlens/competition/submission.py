"""The competition's zips: one per subtask, holding subtask_N/pred_<language>.csv."""

import zipfile
from pathlib import Path

import pandas as pd

from polarlens.competition.tables import UNKNOWN_LANGUAGE, Tables
from polarlens.errors import PolarlensError
from polarlens.evaluation.decisions import decide
from polarlens.evaluation.join import require_same_ids
from polarlens.evaluation.scores import subtasks_in
from polarlens.files import replacing


def write_submissions(predictions: Tables, folder: Path, overwrite: bool) -> list[Path]:
    zips: dict[Path, dict[str, str]] = {}
    for (language, subtask), table in predictions.items():
        _require_known(language, table.index)
        require_same_ids(table.index, table.index.unique(), f"{language} {subtask}")
        name = subtask.replace("subtask", "subtask_")
        files = zips.setdefault(folder / f"{name}.zip", {})
        files[f"{name}/pred_{language}.csv"] = table.to_csv(lineterminator="\n")
    if not overwrite and (existing := [path for path in zips if path.exists()]):
        raise PolarlensError(f"{existing[0]} exists; choose another folder, or pass --overwrite")
    for path, files in zips.items():
        with replacing(path) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in files.items():
                archive.writestr(name, content)
    return sorted(zips)


def detect_labels(posts: dict[str, pd.Series], model: Path) -> Tables:
    """`model` is one detector, or a folder with one for each language."""
    from polarlens.detector.model import Detector  # `score` needs none of its imports

    predictions = {}
    for language, texts in posts.items():
        _require_known(language, texts.index)
        detector = Detector.load(model if (model / "detector.json").exists() else model / language)
        if detector.language != language:
            raise PolarlensError(f"{model} is for {detector.language}, but posts are in {language}")
        verdicts = decide(detector.probabilities(texts), detector.thresholds).set_index(texts.index)
        for subtask, labels in subtasks_in(verdicts).items():
            predictions[language, subtask] = verdicts[labels]
    return predictions


def _require_known(language: str, ids: pd.Index) -> None:
    if language == UNKNOWN_LANGUAGE:
        raise PolarlensError(f"the id {ids[0]} does not begin with a language, as in eng_005b")
