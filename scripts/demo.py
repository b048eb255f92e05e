"""Run the whole graph on the bundled sample, in a copy that is ready for experiments."""

import os
import re
import subprocess
import sys
from pathlib import Path

from polarlens import paths
from polarlens.experiments.results import SAMPLE_WARNING
from scratch import PROJECT, SCRATCH, copy_project, repro_in

# The sample has counterfactuals of eight posts, so a larger cap must have some left to add.
CAP = 4
EXPERIMENT = "dvc exp run -S augment.cap=200"


def main(jobs: str, copy: Path = SCRATCH / "demo") -> None:
    copy_project(copy, "demo")
    parameters = copy / paths.PARAMS
    parameters.write_text(
        re.sub(r"(?m)^  cap: *\d+", f"  cap: {CAP}", parameters.read_text("utf-8")), "utf-8"
    )
    commit(copy, "Set up the demo")
    # For models this small, a job on each core is quicker than several threads in one.
    os.environ.setdefault("OMP_NUM_THREADS", str(max(1, (os.cpu_count() or 1) // int(jobs))))
    repro_in(copy, jobs, "--quiet")
    commit(copy, "Run the demo")

    shown = Path(os.path.relpath(copy, PROJECT))
    activate = Path(os.path.relpath(Path(sys.executable).with_name("activate"), PROJECT))
    print(
        f"\nThe report is {shown / paths.report('html')}.\n{SAMPLE_WARNING}\n\n"
        "Next, retrain one model with more counterfactuals, and compare:\n\n"
        f"    source {activate} && cd {shown}\n    {EXPERIMENT}\n    dvc metrics diff\n"
        "    polarlens compare"
    )


def commit(copy: Path, message: str) -> None:
    """Commit all of the copy, since DVC compares an experiment with the last commit."""
    for command in (
        ["config", "user.name", "polarlens"],
        ["config", "user.email", "polarlens@example.invalid"],
        ["add", "--all"],
        ["commit", "--quiet", "--allow-empty", "--no-gpg-sign", "--no-verify", "-m", message],
    ):
        subprocess.run(["git", *command], cwd=copy, check=True)


if __name__ == "__main__":
    main(sys.argv[1])
