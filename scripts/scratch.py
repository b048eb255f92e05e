"""Run the pipeline with another profile in a copy: `scratch.py PROFILE [JOBS]`.

All profiles share one lock and one set of paths, so in place it would replace the results.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from polarlens import paths

PROJECT = Path(__file__).resolve().parents[1]
SCRATCH = PROJECT / "scratch"
INPUTS = [
    "src",
    "data/corpora",
    "data/sample",
    "data/sources",
    "dvc.yaml",
    ".dvc/config",
    ".dvcignore",
    ".gitignore",
]


def copy_project(copy: Path, profile: str) -> None:
    """Bring the copy up to date. Its results stay, so that only changed stages rerun."""
    for name in INPUTS:
        source, target = PROJECT / name, copy / name
        target.parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir():
            shutil.rmtree(target, ignore_errors=True)
            shutil.copytree(source, target, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copyfile(source, target)
    parameters = (PROJECT / "params.yaml").read_text(encoding="utf-8")
    parameters = re.sub(r"(?m)^profile: *\S+", f"profile: {profile}", parameters)
    (copy / "params.yaml").write_text(parameters, encoding="utf-8")
    subprocess.run(["git", "init", "--quiet"], cwd=copy, check=True)


def repro_in(copy: Path, jobs: str, *arguments: str) -> None:
    if mirror := os.environ.get("POLARLENS_MIRROR"):
        os.environ["POLARLENS_MIRROR"] = str(PROJECT / Path(mirror).expanduser())
    if status := subprocess.run(
        [sys.executable, PROJECT / "scripts/repro.py", jobs, *arguments], cwd=copy
    ).returncode:
        sys.exit(status)


def main(profile: str, jobs: str = "1") -> None:
    copy_project(copy := SCRATCH / profile, profile)
    repro_in(copy, jobs)
    print((copy / paths.SCORES).read_text(encoding="utf-8"))
    print(f"All results are in {copy.relative_to(PROJECT)}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
