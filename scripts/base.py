"""Run one part of the profile `base` in a copy, into results/base: `base.py PART [JOBS]`."""

import os
import sys
import time
from collections.abc import Iterable
from contextlib import chdir
from pathlib import Path
from typing import Any

from machine import describe_machine
from polarlens import params
from polarlens.evaluation.entries import Entry, detector_entry, ensemble_entries, study_entries
from polarlens.evaluation.scores import subtasks_in
from polarlens.files import write_json
from polarlens.report.standings import f1_on
from scratch import PROJECT, run_in_copy

# The stages that a part ends with.
TARGETS = {"study": "thresholds", "detectors": "detect", "ensembles": "vote"}


def main(part: str = "", jobs: str = "1") -> None:
    if part not in TARGETS:
        sys.exit(f"PART must be one of {', '.join(TARGETS)}.")
    start = time.monotonic()
    with chdir(run_in_copy("base", jobs, TARGETS[part])):
        scores = scores_of(part)
    threads = f"OMP_NUM_THREADS={n} " if (n := os.environ.get("OMP_NUM_THREADS")) else ""
    record = {
        "command": f"{threads}make base PART={part} JOBS={jobs}",
        "machine": describe_machine(),
        "minutes": round((time.monotonic() - start) / 60),
        "scores": scores,
    }
    write_json(record, PROJECT / f"results/base/{part}.json")


def scores_of(part: str) -> list[dict[str, Any]]:
    """Macro-F1 of a part's models, from the run in the working folder."""
    entries: Iterable[Entry]
    if part == "detectors":
        entries = map(detector_entry, params.read("languages", list[str]))
    else:
        entries = study_entries() if part == "study" else ensemble_entries()
    return [_scores(e, subtask) for e in entries for subtask in subtasks_in(e.decisions)]


def _scores(entry: Entry, subtask: str) -> dict[str, Any]:
    test = f1_on("test", entry, subtask)
    return {
        "name": entry.name,
        "system": entry.system,
        "language": entry.language,
        "subtask": subtask,
        "models": [Path(model).name for model in entry.models],
        "validation": round(f1_on("validation", entry, subtask).value, 4),
        "validation_is_optimistic": entry.validation_is_optimistic,
        "test": round(test.value, 4),
        "test_interval": [round(end, 4) for end in test.interval],
    }


if __name__ == "__main__":
    main(*sys.argv[1:])
