"""Do what `dvc repro` does, with a count of the stages, and several of them at a time.

DVC still decides what is out of date, caches the outputs and writes the lock. Two things make
this quicker. On Linux without a GPU, a stage is a fork of a process that has imported the large
libraries, which spares it up to five seconds. And the lock is written once, at the end; after a
kill, DVC's run cache restores the stages that had finished.

This file imports no part of polarlens, so that a stage runs the code in the working folder.
"""

import argparse
import multiprocessing
import os
import runpy
import shlex
import sys
import tempfile
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import pairwise
from multiprocessing import connection
from pathlib import Path
from threading import Lock
from typing import Any

from dvc.exceptions import DvcException
from dvc.repo import Repo
from dvc.repo.reproduce import collect_stages, get_active_graph, plan_repro
from dvc.stage import run as dvc_run
from dvc.stage.exceptions import StageCmdFailedError

LAUNCHER = "src/stage.py"
PRELOADED = [
    "dvc.repo.reproduce",
    "dvc.stage.run",
    "pandas",
    "peft",
    "sklearn.linear_model",
    "transformers.modeling_utils",
]
Stage = Any  # DVC's
Environment = dict[str, str]


class Runner:
    """Reproduces stages in threads. One at a time calls DVC; the others wait for a process."""

    def __init__(self, repo: Repo, targets: list[str], jobs: int, quiet: bool) -> None:
        graph = get_active_graph(repo.index.graph)  # without the inputs of frozen stages
        self._stages = plan_repro(graph, collect_stages(repo, targets))
        self._repo, self._quiet = repo, quiet
        self._begun, self._changed = 0, set[Stage]()
        self._in_dvc = Lock()
        gpus = visible_gpus()
        self._free = job_environments(jobs, gpus)
        # CUDA and macOS's own libraries do not survive a fork.
        forks = sys.platform == "linux" and not gpus
        self._processes: Any = multiprocessing.get_context("forkserver" if forks else "spawn")
        self._processes.set_forkserver_preload(PRELOADED)
        self._run_in_a_shell, dvc_run.cmd_run = dvc_run.cmd_run, self._run_command

    def run(self) -> None:
        """Reproduce all stages. After a failure, those running finish and no other starts."""
        waiting, jobs = _prerequisites(self._repo, self._stages), len(self._free)
        running: dict[Future[None], Stage] = {}
        done: set[Stage] = set()
        try:
            with ThreadPoolExecutor(jobs) as pool:
                while running or waiting:
                    ready = [stage for stage, before in waiting.items() if before <= done]
                    for stage in ready[: jobs - len(running)]:
                        del waiting[stage]
                        running[pool.submit(self._reproduce, stage)] = stage
                    for job in wait(running, return_when=FIRST_COMPLETED).done:
                        job.result()
                        done.add(running.pop(job))
        finally:
            if changed := [stage for stage in self._stages if stage in self._changed]:
                with self._repo.lock:
                    changed[0].dvcfile.dump_stages(changed, update_pipeline=False)

    def _reproduce(self, stage: Stage) -> None:
        with self._in_dvc, self._repo.lock:
            self._begun += 1
            if stage.changed():
                print(f"Stage {self._begun} of {len(self._stages)}: {stage.name}", flush=True)
                stage.reproduce()
                self._changed.add(stage)

    def _run_command(self, stage: Stage, **options: Any) -> None:
        """Take the place of DVC's `cmd_run`, which would start Python anew."""
        if not str(stage.cmd).startswith(f"python {LAUNCHER} "):
            return self._run_in_a_shell(stage, **options)
        job = self._free.pop()
        environment = dvc_run.prepare_kwargs(stage)["env"] | job
        with tempfile.NamedTemporaryFile("r", errors="replace") as log:
            arguments = (stage.cmd, environment, log.name if self._quiet else None)
            process = self._processes.Process(target=_launch, name=stage.name, args=arguments)
            process.start()
            # Only the wait is outside the lock: starting a process polls all the others.
            self._in_dvc.release()
            connection.wait([process.sentinel])
            self._in_dvc.acquire()
            process.join()
            self._free.append(job)
            if process.exitcode:
                print(log.read(), end="", file=sys.stderr)
                raise StageCmdFailedError(stage.cmd, process.exitcode)


def _launch(command: str, environment: Environment, log: str | None) -> None:
    """Run a stage's command in this process, as Python would from a shell."""
    os.environ.update(environment)
    for stream in (1, 2) if log else ():
        os.dup2(os.open(str(log), os.O_WRONLY | os.O_APPEND), stream)
    print(f"Running stage '{environment['DVC_STAGE']}':\n> {command}", flush=True)
    sys.argv = shlex.split(command)[1:]
    sys.path.insert(0, str(Path(LAUNCHER).parent.resolve()))
    runpy.run_path(LAUNCHER, run_name="__main__")


def _prerequisites(repo: Repo, stages: list[Stage]) -> dict[Stage, set[Stage]]:
    """Return the stages that each must wait for."""
    before = {stage: set(repo.index.graph[stage]) & set(stages) for stage in stages}
    # LLM stages share replies, and a batch's other prompts can move one, so they keep their order.
    asking = [stage for stage in stages if asks_an_llm(stage)]
    for earlier, later in pairwise(asking):
        before[later].add(earlier)
    for position, stage in enumerate(stages):
        before[stage] |= {earlier for earlier in stages[:position] if earlier.name == "preflight"}
    return before


def asks_an_llm(stage: Stage) -> bool:
    return any("replies" in out.def_path for out in stage.outs)


def job_environments(jobs: int, gpus: list[str]) -> list[Environment]:
    """Give each of several jobs a GPU of its own. A single job sees them all."""
    if jobs == 1 or not gpus:
        return [{}] * jobs
    if jobs > len(gpus):
        print(f"Running {len(gpus)} job(s) at a time, one per GPU.")
    return [{"CUDA_VISIBLE_DEVICES": gpu} for gpu in gpus[:jobs]]


def visible_gpus() -> list[str]:
    import torch  # not at the top: a stage must choose its GPU before it imports torch

    count = torch.cuda.device_count()
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    return visible.split(",")[:count] if visible else [str(index) for index in range(count)]


def main() -> None:
    parser = argparse.ArgumentParser(description="Reproduce the pipeline.")
    parser.add_argument("jobs", type=int, help="the number of stages at a time")
    parser.add_argument("targets", nargs="*", default=["dvc.yaml"], help="stages; by default all")
    parser.add_argument("--quiet", action="store_true", help="show only a failed stage's output")
    options = parser.parse_intermixed_args()
    if options.jobs < 1:
        parser.error("JOBS must be 1 or more")
    runpy.run_path("src/polarlens/environment.py")["set_library_defaults"]()
    if options.jobs > 1:  # idle threads must sleep, or jobs slow each other severalfold
        os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    try:
        with Repo(_wait_for_lock=True) as repo:
            Runner(repo, options.targets, options.jobs, options.quiet).run()
    except DvcException as error:
        sys.exit(f"ERROR: {error}")
    print("Data and pipelines are up to date.")


if __name__ == "__main__":
    main()
