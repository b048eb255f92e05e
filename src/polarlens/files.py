"""The tables and records that stages pass to each other."""

import json
import os
from pathlib import Path
from typing import Any

import pandas as pd


def project_root() -> Path:
    """The user's checkout, also from inside the temporary copy that an experiment runs in."""
    return Path(os.environ.get("DVC_ROOT", ".")).resolve()


def read_table(path: str | Path) -> pd.DataFrame:
    # Only an empty cell is missing: "NA" and "null" are posts and lexicon terms like any other.
    return pd.read_csv(
        path,
        dtype={"id": str, "text": str, "term": str},
        keep_default_na=False,
        na_values=[""],
    )


def write_table(table: pd.DataFrame, path: str | Path) -> None:
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    table.to_csv(path, index=False, lineterminator="\n")


def read_json(path: str | Path) -> Any:
    return json.loads(Path(path).read_text(encoding="utf-8"))


def write_json(record: Any, path: str | Path) -> None:
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    text = json.dumps(record, indent=2, allow_nan=False)
    Path(path).write_text(text + "\n", encoding="utf-8", newline="\n")
