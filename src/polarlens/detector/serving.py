"""Make a detector's folder an MLflow model, without importing MLflow or using pickle."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

MLMODEL = """\
flavors:
  python_function:
    loader_module: polarlens.detector.serving
signature:
  inputs: '[{"type": "string", "required": true}]'
  outputs: null
"""


@dataclass(frozen=True)
class _Served:
    detector: Any

    def predict(self, posts: pd.DataFrame) -> pd.DataFrame:
        verdicts = self.detector.predict(posts.iloc[:, 0])
        # JSON has null, but no NaN.
        return verdicts.astype(object).where(verdicts.notna(), None)


def _load_pyfunc(folder: str) -> _Served:
    """Load the detector for MLflow, which looks this function up by name."""
    from polarlens.detector.model import Detector  # imported late: it imports this module

    return _Served(Detector.load(folder))
