"""Find the user's checkout, and the commits and experiments that names stand for."""

import os
import subprocess
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from dvc.exceptions import DvcException
from dvc.repo import Repo
from dvc.repo.experiments.refs import EXPS_NAMESPACE, ExpRefInfo

from polarlens import paths
from polarlens.errors import PolarlensError
from polarlens.pipeline.graph import LOCK

WORKSPACE = "workspace"


class Experiment(NamedTuple):
    name: str
    commit: str
    baseline: str  # the commit that it started from


def open_checkout() -> Repo:
    """Open the DVC project that the working folder is in."""
    try:
        repo = Repo()
    except DvcException as error:
        raise PolarlensError(f"run this in a checkout of the pipeline ({error})") from None
    if not Path(repo.root_dir, paths.PARAMS).exists():
        raise PolarlensError(f"run this in a checkout of the pipeline (no {paths.PARAMS} here)")
    return repo


def git(*arguments: str | Path, **environment: str) -> bytes:
    """Run git in a session of its own, so that no signal to ours leaves its work half done."""
    done = subprocess.run(
        ["git", *arguments],
        capture_output=True,
        env=os.environ | environment,
        start_new_session=True,
    )
    if done.returncode:
        raise PolarlensError(f"git: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout


def git_text(*arguments: str | Path, **environment: str) -> str:
    return git(*arguments, **environment).decode().strip()


def commit_of(name: str) -> str | None:
    try:
        return git_text("rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")
    except PolarlensError:
        return None


def experiments() -> list[Experiment]:
    """List the finished experiments, oldest first."""
    style, pattern = "--format=%(refname) %(objectname)", f"{EXPS_NAMESPACE}/??/*/*"
    lines = git_text("for-each-ref", "--sort=committerdate", style, pattern).splitlines()
    refs = [(ExpRefInfo.from_ref(ref), commit) for ref, commit in map(str.split, lines)]
    return [Experiment(ref.name, commit, ref.baseline_sha) for ref, commit in refs]


def resolve(names: list[str]) -> dict[str, str | None]:
    """Return the commit of each revision to compare, the baseline first. The workspace has none.

    Without names, HEAD is compared with the workspace or, if that is unchanged, with HEAD's
    experiments. A lone experiment is compared with its baseline, and a lone commit with the
    workspace.
    """
    if not (head := commit_of("HEAD")):
        raise PolarlensError("this checkout has no commit yet")
    known = experiments()
    found = {key: commit for name in names for key, commit in _find(name, known, head).items()}
    if not found:
        changed = git("--no-optional-locks", "status", "--porcelain", "--", LOCK, paths.PARAMS)
        ours = {each.name: each.commit for each in known if each.baseline == head}
        return {"HEAD": head, **(ours if ours and not changed else {WORKSPACE: None})}
    if len(found) > 1:
        return found
    (commit,) = found.values()
    if start := next((e.baseline for e in known if e.commit == commit), None if commit else head):
        return {"HEAD" if start == head else start[:7]: start, **found}
    return found | {WORKSPACE: None}


def _find(name: str, known: list[Experiment], head: str) -> dict[str, str | None]:
    if name == WORKSPACE:
        return {name: None}
    if commit := commit_of(name):
        return {name[:7] if name == commit else name: commit}
    matches = [each for each in known if fnmatchcase(each.name, name)]
    if not matches:
        raise PolarlensError(
            f"{name} is no commit and no finished experiment; `dvc exp list -A` lists those"
        )
    found: dict[str, str | None] = {}
    for match in matches:
        namesakes = [each for each in matches if each.name == match.name]
        chosen = [each for each in namesakes if each.baseline == head] or namesakes
        if len(chosen) > 1:
            commits = ", ".join(each.commit[:7] for each in chosen)
            raise PolarlensError(f"several experiments are named {match.name}; give one: {commits}")
        found[match.name] = chosen[0].commit
    return found
