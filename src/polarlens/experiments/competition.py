"""Read the competition's files, loose or zipped; predict and score labels; write submissions."""

import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd

from polarlens.corpus.labels import SUBTASKS, labels_present
from polarlens.corpus.languages import POLAR_NAMES
from polarlens.errors import PolarlensError
from polarlens.evaluation.metrics import macro_f1, require_same_ids, subtasks_in
from polarlens.evaluation.thresholds import decide
from polarlens.files import replacing
from polarlens.readers.posts import Post, read_csv
from polarlens.readers.records import Damage, named_faults
from polarlens.readers.sources import inner_suffix

UNKNOWN_LANGUAGE = "unknown"
MAX_FILE_BYTES = 200 * 2**20  # POLAR's largest file is a hundredth of that

Tables = dict[tuple[str, str], pd.DataFrame]  # by language and subtask, indexed by id


def read_task_labels(paths: Iterable[Path]) -> Tables:
    found = defaultdict(list)
    for name, content in _files(paths):
        with named_faults(name):
            for language, posts in _by_language(content, name).items():
                if not (present := labels_present(posts[0].cells, name)):
                    raise PolarlensError(f"{name} has no label column of any subtask")
                ids = pd.Index([post.id for post in posts], name="id")
                for subtask, labels in SUBTASKS.items():
                    # In a file of several languages, those without subtask 3 leave it blank.
                    if labels[0] in present and not _all_blank(posts, labels):
                        values = [[post.label(label) for label in labels] for post in posts]
                        found[language, subtask].append(pd.DataFrame(values, ids, labels))
    if not found:
        raise PolarlensError("every label is blank")
    return {key: pd.concat(tables) for key, tables in sorted(found.items())}


def read_task_posts(paths: Iterable[Path]) -> dict[str, pd.Series]:
    """Read the texts by language and id. A post may appear in the files of several subtasks."""
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for name, content in _files(paths):
        with named_faults(name):
            for language, posts in _by_language(content, name).items():
                if "text" not in posts[0].cells:
                    raise PolarlensError(f"{name} has no text column")
                for post in posts:
                    if found[language].setdefault(post.id, post.text) != post.text:
                        raise Damage(f"{post.place}: another post has the id {post.id}")
    return {language: pd.Series(texts).rename_axis("id") for language, texts in found.items()}


def _files(paths: Iterable[Path]) -> Iterator[tuple[str, bytes]]:
    for path in paths:
        inside = list(map(str, path.rglob("*"))) if path.is_dir() else []
        files = sorted(map(Path, [*_tables(inside), *filter(_is_zip, inside)]))
        contents = [content for file in files or [path] for content in _contents(file)]
        if not contents:
            raise PolarlensError(f"{path} holds no CSV file")
        yield from contents


def _contents(path: Path) -> Iterator[tuple[str, bytes]]:
    try:
        if _is_zip(path.name):
            with zipfile.ZipFile(path) as archive:
                for name in _tables(archive.namelist()):
                    _require_small(archive.getinfo(name).file_size, path)
                    yield f"{path}/{name}", archive.read(name)
        elif not path.is_dir():
            _require_small(path.stat().st_size, path)
            yield str(path), path.read_bytes()
    except (OSError, zipfile.BadZipFile) as error:
        raise PolarlensError(f"cannot read {path}: {error}") from error


def _require_small(size: int, path: Path) -> None:
    if size > MAX_FILE_BYTES:
        raise PolarlensError(f"{path} is over the limit of {MAX_FILE_BYTES >> 20} MiB")


def _is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")


def _tables(names: list[str]) -> list[str]:
    """Return the CSV and TSV files among the names, or else the tables in other formats."""
    # macOS adds a ._ twin of every file to an archive.
    shown = [name for name in names if not Path(name).name.startswith(".")]
    delimited = [name for name in shown if inner_suffix(name) in (".csv", ".tsv")]
    others = (".xlsx", ".parquet", ".jsonl", ".ndjson", ".json")
    return delimited or [name for name in shown if inner_suffix(name) in others]


def _by_language(content: bytes, name: str) -> dict[str, list[Post]]:
    """Group a file's rows by the language that POLAR's ids begin with, as in eng_005b."""
    languages, posts = POLAR_NAMES, defaultdict(list)
    for post in read_csv(content, "id", name):
        if not post.id:
            raise Damage(f"{post.place}: the id is empty")
        prefix = post.id.partition("_")[0]
        posts[prefix if prefix in languages else UNKNOWN_LANGUAGE].append(post)
    return posts


def _all_blank(posts: list[Post], labels: list[str]) -> bool:
    return all(post.answer(label) is None for post in posts for label in labels)


def official_scores(predictions: Tables, gold: Tables) -> dict[tuple[str, str], float]:
    """Return the macro-F1 of each language and subtask that has both predictions and gold."""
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


def write_submissions(predictions: Tables, folder: Path, overwrite: bool) -> list[Path]:
    """Write one zip per subtask, holding subtask_N/pred_<language>.csv, and return the paths."""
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
    """Label the posts with `model`: one detector, or a folder with one for each language."""
    from polarlens.detector.model import Detector  # imported late: `score` does not need it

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
