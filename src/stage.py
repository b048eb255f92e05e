"""Run one stage of the pipeline: `python src/stage.py MODULE.FUNCTION [ARGUMENT ...]`.

Python puts a script's folder first on its path, so a queued experiment runs its own copy of
the code and not the workspace's installed one.
"""

import os
import sys
from contextlib import AbstractContextManager, nullcontext
from importlib import import_module
from pathlib import Path

from polarlens import params, paths
from polarlens.environment import set_library_defaults
from polarlens.errors import PolarlensError
from polarlens.files import read_json
from polarlens.pipeline.fingerprints import STAGES, Source


def run(stage: str, *arguments: str) -> None:
    set_library_defaults()
    try:
        _refuse_stale_check(stage)
        if stage == "synthetic.method":
            _refuse_stale_check(f"methods.{arguments[0]}")
        module, _, function = stage.partition(".")
        with _tracking(module):
            getattr(import_module(f"{STAGES}.{module}"), function)(*arguments)
    except (PolarlensError, OSError) as error:
        sys.exit(f"polarlens {stage}: {error}")


def _tracking(module: str) -> AbstractContextManager[None]:
    """Log a stage's model to MLflow. That is done here, where it changes no fingerprint."""
    if "DVC_STAGE" in os.environ and module in ("training", "detector", "evaluation"):
        from polarlens.pipeline.tracking.live import tracked

        return tracked(os.environ["DVC_STAGE"])
    return nullcontext()


def _refuse_stale_check(stage: str) -> None:
    """Keep DVC from caching the results of new code or parameters as those of the old ones."""
    if "DVC_STAGE" in os.environ and stage != "setup.check":
        fingerprint = Source(Path(__file__).parent).fingerprint(stage)
        same_code = (paths.FINGERPRINTS / stage).read_text().strip() == fingerprint
        if not same_code or read_json(paths.RESOLVED_PARAMS) != params.resolved():
            raise PolarlensError("code or parameters have changed since `check` ran; run it again")


if __name__ == "__main__":
    run(*sys.argv[1:])
