"""Make a detector's folder an MLflow model, without importing MLflow or using pickle."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from polarlens.errors import PolarlensError

# It has no signature: given one, MLflow drops every column that the signature does not list.
MLMODEL = """\
flavors:
  python_function:
    loader_module: polarlens.detector.serving
"""
_NO_TEXT = re.compile(
    r"(?i)(^|[ _.])(id|id_str|ur[il]|date|time|timestamp|at|utc|author|user|username|name|lang)$"
)


@dataclass(frozen=True)
class _Served:
    detector: Any
    first_column_only: bool  # as MLflow passes it under the first release's signature

    def predict(self, posts: Any) -> pd.DataFrame:
        table = _as_table(posts)
        if self.first_column_only and _NO_TEXT.search(name := str(table.columns[0])):
            raise PolarlensError(
                f"MLflow passes this model only the first column, {name}, which is no text. Put "
                "the text first, or delete the signature from the folder's MLmodel file."
            )
        verdicts = self.detector.predict(table)
        # JSON has null, but no NaN.
        return verdicts.astype(object).where(verdicts.notna(), None)


def _as_table(posts: Any) -> pd.DataFrame:
    """Return MLflow's input as a table: one post, a list of posts, records or columns."""
    if isinstance(posts, dict):
        return pd.DataFrame({name: pd.Series(values) for name, values in posts.items()})
    several = pd.api.types.is_list_like(posts)
    # MLflow wraps each value of a record in an array without dimensions.
    return pd.DataFrame(posts if several else [posts]).map(
        lambda value: value.tolist() if isinstance(value, np.ndarray) else value
    )


def _load_pyfunc(folder: str) -> _Served:
    """Load the detector for MLflow, which looks this function up by name."""
    from polarlens.detector.model import Detector  # imported late: it imports this module

    signed = "signature:" in Path(folder, "MLmodel").read_text(encoding="utf-8")
    return _Served(Detector.load(folder), signed)
