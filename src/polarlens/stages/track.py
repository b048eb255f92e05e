"""Log the pipeline's parameters, curves and scores to MLflow."""

import os
import sys

from polarlens import params
from polarlens.errors import PolarlensError
from polarlens.tracking.runs import finished_runs
from polarlens.tracking.store import enqueue, log_waiting


def main() -> None:
    enqueue(finished_runs(params.resolved()))
    try:
        print(f"Logged {log_waiting()} new runs to MLflow.")
    except PolarlensError as error:
        if "DVC_STAGE" not in os.environ:
            raise
        # If the stage failed, DVC would throw away an experiment and all of its training.
        print(f"WARNING: {error}", file=sys.stderr)
