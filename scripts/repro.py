"""Run `dvc repro` stage by stage, with a count, and with independent stages side by side.

DVC still decides what is out of date, and writes the lock. Each stage runs in a process of its
own. On Linux without a GPU, that is a fork of one that has imported the large libraries, which
spares every stage up to five seconds. No part of polarlens is imported before the fork, so a
stage runs the code in the working folder.
"""

import argparse
import multiprocessing
import os
import runpy
import shlex
import sys
import tempfile
import traceback
from itertools import pairwise
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any

from dvc.exceptions import DvcException
from dvc.repo import Repo
from dvc.repo.reproduce import collect_stages, plan_repro
from dvc.stage import run as dvc_run
from dvc.stage.exceptions import StageCmdFailedError
from dvc.utils.serialize import load_yaml, modify_yaml

LOCK, LAUNCHER = Path("dvc.lock"), "src/stage.py"
PRELOADED = ["__main__", "pandas", "sklearn.linear_model", "transformers.modeling_utils", "peft"]
Graph = dict[str, set[str]]  # the stages that each must wait for, in the order of a serial run
Environment = dict[str, str]


def repro(jobs: int, targets: list[str], quiet: bool) -> None:
    """Bring the targets up to date, or exit with the names of the stages that failed."""
    with Repo() as repo:
        # Only its fingerprints tell which of the other stages are out of date.
        repo.scm_context.quiet = True
        repo.reproduce("check")
    locked = list(load_yaml(LOCK)["stages"])
    order, waiting = _plan(targets)
    if waiting:
        failed = _run_all(waiting, jobs, quiet)
        _order_lock([*locked, *order])
        if failed:
            sys.exit(f"Failed: {', '.join(failed)}")
    print("Data and pipelines are up to date.")


def _plan(targets: list[str]) -> tuple[list[str], Graph]:
    """Return all stages that the targets need, and the graph of those that may have to run."""
    with Repo() as repo:
        stages = plan_repro(repo.index.graph, collect_stages(repo, targets or ["dvc.yaml"]))
        inputs = {s.addressing: {up.addressing for up in repo.index.graph[s]} for s in stages}
        stale = {stage.addressing for stage in stages if stage.changed()}
    waiting: Graph = {}
    for stage, upstream in inputs.items():
        if stage in stale or upstream & waiting.keys():
            waiting[stage] = (upstream | {"preflight"}) & waiting.keys()
    # LLM stages share replies, and a batch's other prompts can move one, so they keep their order.
    asking = [s.addressing for s in stages if any("replies" in out.def_path for out in s.outs)]
    for earlier, later in pairwise(stage for stage in asking if stage in waiting):
        waiting[later].add(earlier)
    return list(inputs), waiting


def job_environments(jobs: int, gpus: list[str]) -> list[Environment]:
    """Give each of several jobs a GPU of its own. A single job sees them all."""
    if jobs == 1 or not gpus:
        return [{} for _ in range(jobs)]
    if jobs > len(gpus):
        print(f"Running {len(gpus)} job(s) at a time, one per GPU.")
    return [{"CUDA_VISIBLE_DEVICES": gpu} for gpu in gpus[:jobs]]


def _gpus() -> list[str]:
    import torch  # it takes a second, which a run with nothing to do is spared

    count = torch.cuda.device_count()
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    return visible.split(",")[:count] if visible else [str(index) for index in range(count)]


def _run_all(waiting: Graph, jobs: int, quiet: bool) -> list[str]:
    """Return the stages that failed. After a failure, those running finish and no other starts."""
    runpy.run_path("src/polarlens/environment.py")["set_library_defaults"]()
    if jobs > 1:  # idle threads must sleep, or jobs that share cores slow each other severalfold
        os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    gpus = _gpus()
    # CUDA and macOS's own libraries do not survive a fork.
    processes: Any = multiprocessing.get_context(
        "forkserver" if sys.platform == "linux" and not gpus else "spawn"
    )
    processes.set_forkserver_preload(PRELOADED)
    free, total = job_environments(jobs, gpus), len(waiting)
    running: dict[Any, tuple[Any, Environment]] = {}
    done: set[str] = set()
    failed: list[str] = []
    while running or (waiting and not failed):
        ready = [stage for stage, after in waiting.items() if after <= done and not failed]
        for stage in ready[: len(free)]:
            del waiting[stage]
            print(f"Stage {total - len(waiting)} of {total}: {stage}", flush=True)
            environment = free.pop()
            process = processes.Process(None, _reproduce, stage, (stage, environment, quiet))
            process.start()
            running[process.sentinel] = process, environment
        for sentinel in wait(running):
            process, environment = running.pop(sentinel)
            process.join()
            free.append(environment)
            done.add(process.name)
            if process.exitcode:
                failed.append(process.name)
    return failed


def _reproduce(stage: str, environment: Environment, quiet: bool) -> None:
    """Have DVC reproduce one stage. With `quiet`, its output is shown only if it fails."""
    os.environ.update(environment)
    sys.path.insert(0, str(Path(LAUNCHER).parent.resolve()))
    dvc_run.cmd_run = _run_in_this_process
    with (
        tempfile.TemporaryFile("w+", errors="replace") as log,
        os.fdopen(os.dup(2), "w") as console,
    ):
        for stream in (1, 2) if quiet else ():
            os.dup2(log.fileno(), stream)
        try:
            with Repo(_wait_for_lock=True) as repo:
                repo.scm_context.quiet = True
                repo.reproduce(stage, single_item=True)
        except DvcException as error:
            sys.stdout.flush()
            log.seek(0)
            print(f"{log.read()}{error}: {error.__cause__}", file=console)
            sys.exit(1)


def _run_in_this_process(stage: Any, in_a_shell: Any = dvc_run.cmd_run, **options: Any) -> None:
    """Take the place of DVC's `cmd_run`, which would start Python anew."""
    if not str(stage.cmd).startswith(f"python {LAUNCHER} "):
        return in_a_shell(stage, **options)
    print(f"Running stage '{stage.addressing}':\n> {stage.cmd}", flush=True)
    os.environ.update(dvc_run.prepare_kwargs(stage)["env"])
    sys.argv = shlex.split(stage.cmd)[1:]
    try:
        runpy.run_path(LAUNCHER, run_name="__main__")
    except SystemExit as ending:
        print(ending.code, file=sys.stderr)
        raise StageCmdFailedError(stage.cmd) from None
    except Exception:
        traceback.print_exc()
        raise StageCmdFailedError(stage.cmd) from None


def _order_lock(order: list[str]) -> None:
    """Put the lock in a serial run's order, since DVC appends a new stage when it ends."""
    with Repo() as repo, repo.lock, modify_yaml(LOCK) as lock:
        stages = lock["stages"]
        for stage in dict.fromkeys(order):
            if stage in stages:
                stages.move_to_end(stage)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", type=int, help="the number of stages at a time")
    parser.add_argument("targets", nargs="*", help="stages; all of them if left out")
    parser.add_argument(
        "--quiet", action="store_true", help="show a stage's output only if it fails"
    )
    arguments = parser.parse_args()
    if arguments.jobs < 1:
        parser.error("JOBS must be 1 or more")
    try:
        repro(arguments.jobs, arguments.targets, arguments.quiet)
    except DvcException as error:
        sys.exit(f"ERROR: {error}")
