"""Run one stage of the pipeline: `python src/stage.py MODULE.FUNCTION [ARGUMENT ...]`.

Python puts a script's folder first on its path, so a queued experiment runs its own copy of
the code and not the workspace's installed one.
"""

import pkgutil
import sys
from pathlib import Path

from polarlens import paths
from polarlens.environment import set_library_defaults
from polarlens.errors import PolarlensError
from polarlens.pipeline.fingerprints import STAGES, Source


def run(stage: str, *arguments: str) -> None:
    set_library_defaults()
    try:
        _refuse_stale_fingerprint(stage)
        pkgutil.resolve_name(f"{STAGES}.{stage}")(*arguments)
    except (PolarlensError, OSError) as error:
        sys.exit(f"polarlens {stage}: {error}")


def _refuse_stale_fingerprint(stage: str) -> None:
    """Keep DVC from caching the new code's results as those of the old code."""
    if (stored := paths.FINGERPRINTS / stage).exists():
        current = Source(Path(__file__).parent).fingerprint(stage)
        if stored.read_text().strip() != current:
            raise PolarlensError("its code has changed since `check` ran; run `dvc repro` again")


if __name__ == "__main__":
    run(*sys.argv[1:])
