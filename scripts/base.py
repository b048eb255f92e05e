"""Run one part of the profile `base` in a copy, into results/base: `base.py PART [JOBS]`."""

import os
import sys
import time
from contextlib import chdir
from pathlib import Path
from typing import Any

from machine import describe_machine
from polarlens import params
from polarlens.corpus.parts import HELD_OUT
from polarlens.evaluation.entries import Entry, detector_entry, ensemble_entries, study_entries
from polarlens.evaluation.scores import subtasks_in
from polarlens.files import write_json
from polarlens.lexicon.settings import Lexicon
from polarlens.report.shortcuts import shortcuts
from polarlens.report.standings import f1_on
from scratch import PROJECT, SCRATCH, copy_project, repro_in

# The stages that a part ends with.
TARGETS = {"study": "thresholds", "ensembles": "vote", "detectors": "detect"}


def main(part: str = "", jobs: str = "1") -> None:
    if part not in TARGETS:
        sys.exit(f"PART must be one of {', '.join(TARGETS)}.")
    copy, start = SCRATCH / f"base-{part}", time.monotonic()
    is_whole = not copy.exists()
    copy_project(copy, "base")
    repro_in(copy, jobs, TARGETS[part])
    with chdir(copy):
        results = results_of(part)
    threads = f"OMP_NUM_THREADS={n} " if (n := os.environ.get("OMP_NUM_THREADS")) else ""
    record = {
        "command": f"{threads}make base PART={part} JOBS={jobs}",
        "machine": describe_machine(),
        "minutes": round((time.monotonic() - start) / 60) if is_whole else None,
    }
    write_json(record | results, PROJECT / f"results/base/{part}.json")


def results_of(part: str) -> dict[str, Any]:
    """Macro-F1 and the shortcut audit of a part's models, from the run in the working folder."""
    if part == "detectors":
        entries = list(map(detector_entry, params.read("languages", list[str])))
    else:
        entries = list(study_entries() if part == "study" else ensemble_entries())
    return {
        "scores": [_scores(e, subtask) for e in entries for subtask in subtasks_in(e.decisions)],
        "audit": shortcuts(entries, params.read("lexicon", Lexicon)).rows,
    }


def _scores(entry: Entry, subtask: str) -> dict[str, Any]:
    test, held_out = f1_on("test", entry, subtask), [p for p in HELD_OUT if p in entry.parts]
    return {
        "name": entry.name,
        "system": entry.system,
        "language": entry.language,
        "subtask": subtask,
        "models": [Path(model).name for model in entry.models],
        **{part: round(f1_on(part, entry, subtask).value, 4) for part in held_out},
        "validation_is_optimistic": entry.validation_is_optimistic,
        "test": round(test.value, 4),
        "test_interval": [round(end, 4) for end in test.interval],
    }


if __name__ == "__main__":
    main(*sys.argv[1:])
