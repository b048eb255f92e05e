"""Track a stage from the outside, so that no fingerprint of training or scoring covers this."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from polarlens import progress
from polarlens.pipeline.graph import Stage
from polarlens.pipeline.tracking import runs, sender
from polarlens.pipeline.tracking.lineage import read_lineage
from polarlens.pipeline.tracking.outbox import Entry, new_entry, now
from polarlens.pipeline.tracking.redaction import describe

_ENTRY_VARIABLE = "POLARLENS_TRACKING_ENTRY"  # for the processes that a training spawns


@contextmanager
def tracked(name: str) -> Iterator[None]:
    """Log the model that the DVC stage makes or scores, if any. No fault in that stops it."""
    if "TORCHELASTIC_RUN_ID" in os.environ:  # the process that spawned this one has the run
        with ExitStack() as stack:
            if os.environ["RANK"] == "0" and (folder := os.environ.get(_ENTRY_VARIABLE)):
                stack.enter_context(_recording_curves(Entry(Path(folder))))
            yield
        return
    scored = None
    with ExitStack() as stack:
        with only_warning():
            lineage = read_lineage()
            stage = lineage.stages[name]
            if stage.output_in(runs.MODELS):
                stack.enter_context(_training(stage))
            else:
                scored = runs.model_name(stage)
        yield
    if scored:
        with only_warning():
            runs.enqueue_model(lineage, scored)
            sender.wake()


@contextmanager
def only_warning() -> Iterator[None]:
    """Go on after any error. If the stage failed, DVC would throw away all of its training."""
    try:
        yield
    except Exception as error:
        print(f"WARNING: {not_logged(error)}", file=sys.stderr)


def not_logged(error: Exception) -> str:
    return f"not logged to MLflow yet: {describe(error)}\n`make track` or the next run logs it."


@contextmanager
def _training(stage: Stage) -> Iterator[None]:
    """Keep a run open while its model is made."""
    run = runs.opening(stage)
    inputs = runs.digest([stage.command, run["parameters"]], map(Path, stage.inputs))
    with new_entry() as entry, _recording_curves(entry):
        entry.add(**run, inputs=inputs)
        os.environ[_ENTRY_VARIABLE] = str(entry.folder)
        with suppress(Exception):  # it is tried again below, with a warning
            sender.wake()
        try:
            yield
        except BaseException as error:
            with only_warning():
                # Only the error's kind is logged, since its message could quote a post.
                status = "KILLED" if isinstance(error, KeyboardInterrupt) else "FAILED"
                entry.add(status=status, tags={"stopped_by": type(error).__name__})
            raise
        with only_warning():
            entry.add(**runs.closing(stage))
            sender.wake()


@contextmanager
def _recording_curves(entry: Entry) -> Iterator[None]:
    def record(step: int, values: dict[str, float]) -> None:
        with suppress(OSError):  # the run's end reports a full disk, and only once
            entry.add(points=[(curve, value, now(), step) for curve, value in values.items()])

    with progress.listening(record):
        yield
