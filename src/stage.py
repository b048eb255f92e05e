"""Run one pipeline stage: `python src/stage.py NAME [ARGUMENT ...]`.

Python puts a script's folder first on its path, so a queued experiment runs its own copy of
the code and not the workspace's installed one.
"""

import importlib
import os
import sys

from polarlens.errors import PolarlensError


def run(name: str, *arguments: str) -> None:
    os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("TQDM_MININTERVAL", "0.5" if sys.stderr.isatty() else "20")
    try:
        importlib.import_module(f"polarlens.stages.{name}").main(*arguments)
    except (PolarlensError, OSError) as error:
        sys.exit(f"polarlens {name}: {error}")


if __name__ == "__main__":
    run(*sys.argv[1:])
