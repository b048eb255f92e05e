"""Read labels or posts from the competition's files: combined or per subtask, loose or zipped."""

import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd

from polarlens.corpus import polar
from polarlens.corpus.csv_records import Record, read_records
from polarlens.corpus.labelled_csv import labels_present
from polarlens.corpus.labels import SUBTASKS
from polarlens.errors import PolarlensError

UNKNOWN_LANGUAGE = "unknown"
MAX_FILE_BYTES = 200 * 2**20  # POLAR's largest file is a hundredth of that

Tables = dict[tuple[str, str], pd.DataFrame]  # by language and subtask, indexed by id


def read_labels(paths: Iterable[Path]) -> Tables:
    found = defaultdict(list)
    for name, records in _files(paths):
        if not (present := labels_present(records[0], name)):
            raise PolarlensError(f"{name} has no label column of any subtask")
        for language, rows in _by_language(records).items():
            for subtask, labels in SUBTASKS.items():
                # In a file of several languages, those without subtask 3 leave it blank.
                if labels[0] in present and not _all_blank(rows, labels):
                    values = [[row.label(label) for label in labels] for row in rows]
                    found[language, subtask].append(pd.DataFrame(values, _ids(rows), labels))
    if not found:
        raise PolarlensError("every label is blank")
    return {key: pd.concat(tables) for key, tables in sorted(found.items())}


def read_posts(paths: Iterable[Path]) -> dict[str, pd.Series]:
    """Texts by language and id. A post may stand in the files of several subtasks."""
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for name, records in _files(paths):
        if "text" not in records[0].cells:
            raise PolarlensError(f"{name} has no text column")
        for language, rows in _by_language(records).items():
            for id_, row in zip(_ids(rows), rows, strict=True):
                if found[language].setdefault(id_, row.cells["text"]) != row.cells["text"]:
                    raise PolarlensError(f"{row.place}: another post has the id {id_}")
    return {language: pd.Series(texts).rename_axis("id") for language, texts in found.items()}


def _files(paths: Iterable[Path]) -> Iterator[tuple[str, list[Record]]]:
    for path in paths:
        inside = sorted(path.rglob("*")) if path.is_dir() else []
        files = [file for file in inside if _is_table(file.name) or _is_zip(file.name)]
        contents = [content for file in files or [path] for content in _contents(file)]
        if not contents:
            raise PolarlensError(f"{path} holds no CSV file")
        for name, content in contents:
            yield name, read_records(content, name, "id")


def _contents(path: Path) -> Iterator[tuple[str, bytes]]:
    try:
        if _is_zip(path.name):
            with zipfile.ZipFile(path) as archive:
                for member in archive.infolist():
                    if _is_table(Path(member.filename).name):
                        _require_small(member.file_size, path)
                        yield f"{path}/{member.filename}", archive.read(member)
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


def _is_table(name: str) -> bool:
    # macOS adds a ._ twin of every file to an archive.
    return name.lower().endswith((".csv", ".tsv")) and not name.startswith(".")


def _by_language(records: list[Record]) -> dict[str, list[Record]]:
    """POLAR's ids begin with the language, as in eng_005b."""
    languages, rows = polar.languages(), defaultdict(list)
    for id_, record in zip(_ids(records), records, strict=True):
        prefix = id_.partition("_")[0]
        rows[prefix if prefix in languages else UNKNOWN_LANGUAGE].append(record)
    return rows


def _ids(records: list[Record]) -> pd.Index:
    for record in records:
        if not record.cells["id"].strip():
            raise PolarlensError(f"{record.place}: the id is empty")
    return pd.Index([record.cells["id"].strip() for record in records], name="id")


def _all_blank(records: list[Record], labels: list[str]) -> bool:
    return not any(record.cells[label].strip() for record in records for label in labels)
