"""Write and read detector.json, which lists the checksum of every file that scoring reads."""

from pathlib import Path
from typing import Any

from polarlens.errors import PolarlensError
from polarlens.files import checksum, read_manifest, write_json

# Format 2, of polarlens 0.1.0, has no checksums and no windows, and stores every n-gram.
FORMAT_VERSION, OLDEST_VERSION = 3, 2
RECORD, NGRAMS = "detector.json", "ngrams.safetensors"
SCORING_FILES = (NGRAMS, "encoders/*/*")


def write_record(record: dict[str, Any], folder: Path) -> None:
    """Write detector.json, which comes last and so marks the folder as complete."""
    files = checksums(folder, *SCORING_FILES)
    write_json({"format_version": FORMAT_VERSION, **record, "checksums": files}, folder / RECORD)


def read_record(folder: Path, fast: bool = False) -> dict[str, Any]:
    """Read detector.json, with the student's part on top if `fast`, and check its files."""
    record = read_manifest(folder, "detector", FORMAT_VERSION, OLDEST_VERSION)
    record |= record["fast"] if fast else {}
    needed = (NGRAMS, *(f"encoders/{name}/" for name in record["encoders"]))
    for name, expected in record.get("checksums", {NGRAMS: None}).items():
        if not name.startswith(needed):
            continue
        if not (folder / name).is_file():
            raise PolarlensError(f"{folder / name} is missing; copy the model's folder again")
        if expected and checksum(folder / name) != expected:
            raise PolarlensError(f"{folder / name} is damaged or was edited; copy it again")
    return dict(record)


def checksums(folder: Path, *patterns: str) -> dict[str, str]:
    files = (path for pattern in patterns for path in sorted(folder.glob(pattern)))
    return {path.relative_to(folder).as_posix(): checksum(path) for path in files if path.is_file()}
