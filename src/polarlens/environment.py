"""Settings that libraries read from the environment as they are imported."""

import os
import sys


def set_library_defaults() -> None:
    """Turn telemetry off, and keep progress bars from filling a log."""
    os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("TQDM_MININTERVAL", "0.5" if sys.stderr.isatty() else "20")
