"""Run a sweep's experiments in copies of the workspace, and store them as DVC experiments.

DVC's queue is not used: it stashes the user's changes and writes each override into params.yaml,
where a kill leaves it. Here the workspace is only read. An experiment exists once its git
reference does, and its commit carries a hash of all that it was run on.
"""

import hashlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, chdir, contextmanager, suppress
from pathlib import Path
from queue import SimpleQueue
from tempfile import mkdtemp
from typing import Any, NamedTuple

from dvc.exceptions import DvcException
from dvc.repo import Repo
from dvc.repo.experiments.refs import ExpRefInfo
from dvc.utils.hydra import apply_overrides
from filelock import FileLock, Timeout

from machine import describe_machine
from polarlens import params, paths
from polarlens.errors import PolarlensError
from polarlens.pipeline.comparing.checkout import Experiment, commit_of, experiments, git, git_text
from polarlens.pipeline.comparing.revisions import CODE, read_revisions
from polarlens.pipeline.graph import DEFINITION, Stage, read_stages
from polarlens.pipeline.schema import Parameters
from polarlens.synthetic.llm.cache import adopt_transcripts
from repro import job_environments, visible_gpus
from scratch import INPUTS

FOLDER = Path(".cache/sweep")
KEY, MACHINE = "Inputs", "Machine"  # trailers of an experiment's commit


class Run(NamedTuple):
    name: str
    target: str
    changes: list[str]  # as for `dvc exp run -S`
    key: str


class Snapshot:
    """A copy of the workspace as the sweep began, so that the user can go on working."""

    def __init__(self, repo: Repo, folder: Path) -> None:
        if not (head := commit_of("HEAD")) or git_text("rev-parse", "--show-prefix"):
            raise PolarlensError("a sweep needs a commit, with dvc.yaml at the top of it")
        git("var", "GIT_COMMITTER_IDENT")  # without a name, no experiment could be stored
        self._repo, self._head, self._folder = repo, head, folder
        self._files, digest = folder / "snapshot", hashlib.sha256()
        tracked = [Path(os.fsdecode(name)) for name in git("ls-files", "-z").split(b"\0") if name]
        inputs = [p for name in INPUTS for p in [Path(name), *sorted(Path(name).rglob("*"))]]
        inputs = [path for path in inputs if path.is_file() and "__pycache__" not in path.parts]
        for path in filter(Path.is_file, {*tracked, *inputs, paths.PARAMS}):
            (self._files / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, self._files / path)
        for path in inputs:
            digest.update(bytes(path) + hashlib.sha256((self._files / path).read_bytes()).digest())
        self._inputs = digest.hexdigest()

    def pipeline(self, changes: Sequence[str]) -> tuple[dict[str, Any], dict[str, Stage]]:
        """Return the parameters and stages after these changes, or refuse the changes."""
        folder = Path(mkdtemp(dir=self._folder))
        for name in (DEFINITION, paths.PARAMS):
            shutil.copy(self._files / name, folder)
        try:
            apply_overrides(folder / paths.PARAMS, list(changes))
            stages = read_stages(self._repo, folder)
        except DvcException as error:
            reason = str(error.__cause__ or error).splitlines()[0]
            raise PolarlensError(f"cannot set {' '.join(changes)}: {reason}") from None
        (folder / CODE).symlink_to(self._files / CODE)  # a parameter may name a file there
        with chdir(folder):
            resolved = params.resolved()
        params.validate(resolved, Parameters)
        return resolved, stages

    def key(self, target: str, values: dict[str, Any]) -> str:
        """Hash the code, the data, the parameters' values and the target."""
        content = json.dumps([self._inputs, target, values], sort_keys=True)
        return hashlib.sha256(content.encode()).hexdigest()

    def complete(self, runs: Sequence[Run], jobs: int) -> dict[str, Experiment]:
        """Run those that have not finished before, and return each one's experiment by key."""
        done = self.finished(runs)
        waiting = list({run.key: run for run in runs if run.key not in done}.values())
        print(f"{len(done)} experiment(s) finished earlier, {len(waiting)} to run.", flush=True)
        if not waiting:
            return done
        adopt_transcripts(Path().glob(str(paths.transcript("*", "*"))))  # as `check` would here
        machine, idle = describe_machine(), SimpleQueue[_Worker]()

        def finish(run: Run) -> Experiment:
            worker = idle.get()
            try:
                worker.reproduce(run, copy := self._copy(run))
            finally:
                idle.put(worker)
            return self._store(run, copy, machine)

        environments = job_environments(min(jobs, len(waiting)), visible_gpus())
        # The workers are stopped first, since the threads wait for them.
        with ThreadPoolExecutor(len(environments)) as pool, ExitStack() as workers:
            for environment in environments:
                idle.put(
                    worker := _Worker(self._folder, self._shared(len(environments)) | environment)
                )
                workers.callback(worker.stop)
            workers.callback(pool.shutdown, wait=False, cancel_futures=True)
            running = {pool.submit(finish, run): run for run in waiting}
            for count, job in enumerate(as_completed(running), start=1):
                done[running[job].key] = experiment = job.result()
                print(f"Finished {count} of {len(waiting)}: {experiment.name}", flush=True)
        return done

    def _shared(self, jobs: int) -> dict[str, str]:
        """Return the environment in which copies share the checkout's replies and checkpoints."""
        threads = {"OMP_NUM_THREADS": str(max(1, (os.cpu_count() or 1) // jobs))}
        ours = {
            "DVC_ROOT": self._repo.root_dir,
            "DVC_EXP_BASELINE_REV": self._head,
            "DVC_SITE_CACHE_DIR": str(self._folder / "site"),
        }
        return (threads if jobs > 1 else {}) | dict(os.environ) | ours

    def finished(self, runs: Sequence[Run]) -> dict[str, Experiment]:
        """Find these runs among the experiments, if their predictions are still in the cache."""
        keys = {run.key for run in runs}
        named = [each for each in experiments() if any(each.name.endswith(k[:8]) for k in keys)]
        found = {key: each for each in named if (key := trailer(each.commit, KEY)) in keys}
        with read_revisions(self._repo, {key: e.commit for key, e in found.items()}) as revisions:
            targets = {run.key: run.target for run in runs}
            return {
                revision.name: found[revision.name]
                for revision in revisions
                if not revision.uncached(str(revision.stages[targets[revision.name]].scored_model))
            }

    def _copy(self, run: Run) -> Path:
        shutil.copytree(self._files, copy := self._folder / run.key)
        apply_overrides(copy / paths.PARAMS, run.changes)
        git("init", "--quiet", copy)
        cache = self._repo.cache.local_cache_dir
        (copy / ".dvc/config.local").write_text(f'[cache]\ndir = "{cache}"\n', "utf-8")
        return copy

    def _store(self, run: Run, copy: Path, machine: str) -> Experiment:
        """Commit the copy on top of HEAD, through an index of its own, and delete it."""
        shutil.rmtree(copy / ".dvc")  # the checkout's own settings go in, and no local ones
        shutil.copytree(self._files / ".dvc", copy / ".dvc")
        index = {"GIT_INDEX_FILE": f"{copy}.index", "GIT_WORK_TREE": str(copy)}
        git("read-tree", self._head, **index)
        git("add", "--all", **index)
        message = f"{' '.join(run.changes)}\n\n{KEY}: {run.key}\n{MACHINE}: {machine}"
        tree = git_text("write-tree", **index)
        commit = git_text("commit-tree", "--no-gpg-sign", "-p", self._head, "-m", message, tree)
        reference = str(ExpRefInfo(self._head, run.name))
        # Only a sweep that was killed at this very point can have left the lock.
        Path(git_text("rev-parse", "--git-path", f"{reference}.lock")).unlink(missing_ok=True)
        git("update-ref", reference, commit)
        shutil.rmtree(copy)
        return Experiment(run.name, commit, self._head)


class _Worker:
    """A process that reproduces one experiment at a time, and does not outlive the sweep."""

    def __init__(self, locks: Path, environment: dict[str, str]) -> None:
        answers, theirs = os.pipe()
        self._process = subprocess.Popen(
            [sys.executable, Path(__file__).with_name("sweep_worker.py"), locks, str(theirs)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            bufsize=0,
            env=environment,
            pass_fds=[theirs],
            start_new_session=True,
        )
        os.close(theirs)
        self._answers = os.fdopen(answers)

    def reproduce(self, run: Run, folder: Path) -> None:
        request = {"name": run.name, "target": run.target, "folder": str(folder)}
        assert self._process.stdin
        with suppress(BrokenPipeError):
            self._process.stdin.write(f"{json.dumps(request)}\n".encode())
        if not self._answers.readline():
            raise PolarlensError(f"{run.name} failed. The same command goes on from there.")

    def stop(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()


@contextmanager
def snapshot(repo: Repo) -> Iterator[Snapshot]:
    """Yield a snapshot of the working folder, and clear away what a killed sweep left."""
    try:
        lock = FileLock(FOLDER.with_suffix(".lock")).acquire(timeout=0)
    except Timeout:
        raise PolarlensError("another sweep is running in this checkout") from None
    with lock:
        shutil.rmtree(FOLDER, ignore_errors=True)
        FOLDER.mkdir(exist_ok=True)
        try:
            yield Snapshot(repo, Path(mkdtemp(dir=FOLDER)).resolve())
        finally:
            shutil.rmtree(FOLDER, ignore_errors=True)


def experiment_name(label: str, key: str) -> str:
    return f"{re.sub(r'[^A-Za-z0-9_]+', '-', label).strip('-')[:80]}-{key[:8]}"


def trailer(commit: str, name: str) -> str:
    return git_text("log", "-1", f"--format=%(trailers:key={name},valueonly)", commit)
