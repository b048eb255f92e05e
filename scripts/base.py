"""Run one part of the profile `base` in a copy, into results/base: `base.py PART [JOBS]`."""

import os
import sys
import time
from contextlib import chdir
from pathlib import Path
from typing import Any

from machine import describe_machine
from polarlens import params
from polarlens.corpus.settings import Lexicon
from polarlens.corpus.split import HELD_OUT
from polarlens.evaluation.metrics import subtasks_in
from polarlens.experiments.diagnostics import shortcuts
from polarlens.experiments.results import (
    Result,
    detector_result,
    ensembles_with_members,
    study_results,
    whole_systems,
)
from polarlens.experiments.standings import f1_on
from polarlens.files import write_json
from scratch import PROJECT, SCRATCH, copy_project, repro_in

# The stages that a part ends with.
TARGETS = {
    "study": ["evaluate_study"],
    "ensembles": ["evaluate_member", "evaluate_ensemble"],
    "detectors": ["evaluate_detector"],
}


def main(part: str = "", jobs: str = "1") -> None:
    if part not in TARGETS:
        sys.exit(f"PART must be one of {', '.join(TARGETS)}.")
    copy, start = SCRATCH / f"base-{part}", time.monotonic()
    is_whole = not copy.exists()
    copy_project(copy, "base")
    repro_in(copy, jobs, *TARGETS[part])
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
    """Return the macro-F1 and shortcut audit of a part's models in the working folder."""
    if part == "detectors":
        results = list(map(detector_result, params.read("languages", list[str])))
    else:
        results = study_results() if part == "study" else ensembles_with_members()
    return {
        "scores": [_scores(e, subtask) for e in results for subtask in subtasks_in(e.decisions)],
        "audit": shortcuts(whole_systems(results), params.read("lexicon", Lexicon)).rows,
    }


def _scores(result: Result, subtask: str) -> dict[str, Any]:
    test, held_out = f1_on("test", result, subtask), [p for p in HELD_OUT if p in result.parts]
    return {
        "name": result.name,
        "system": result.system,
        "language": result.language,
        "subtask": subtask,
        "models": [Path(model).name for model in result.models],
        **{part: round(f1_on(part, result, subtask).value, 4) for part in held_out},
        "validation_is_optimistic": result.validation_is_optimistic,
        "test": round(test.value, 4),
        "test_interval": [round(end, 4) for end in test.interval],
    }


if __name__ == "__main__":
    main(*sys.argv[1:])
