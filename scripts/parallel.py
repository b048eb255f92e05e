"""`dvc repro` with independent stages side by side: `parallel.py JOBS [TARGET ...]`.

Each stage is a `dvc repro --single-item` of its own, so DVC still decides what is out of date.
"""

import os
import subprocess
import sys
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import dropwhile, pairwise
from pathlib import Path

from dvc.repo import Repo
from dvc.repo.reproduce import collect_stages, plan_repro
from dvc.utils.serialize import load_yaml, modify_yaml

LOCK = Path("dvc.lock")
Graph = dict[str, set[str]]  # each stage's direct upstream, in the order of a serial run
Environment = dict[str, str]


def repro(jobs: int, *targets: str) -> int:
    """The exit status."""
    if jobs == 1:
        return subprocess.run(["dvc", "repro", *targets]).returncode
    environments = job_environments(jobs, _gpus())
    with Repo() as repo:
        stages = plan_repro(repo.index.graph, collect_stages(repo, targets or ["dvc.yaml"]))
        inputs = {s.addressing: {up.addressing for up in repo.index.graph[s]} for s in stages}
        stale = set(repo.status(list(inputs)))
        locked = list(load_yaml(LOCK)["stages"]) if LOCK.exists() else []
    for stage, upstream in inputs.items():
        if upstream & stale:
            stale.add(stage)
    after = {stage: upstream & stale for stage, upstream in inputs.items() if stage in stale}
    # LLM stages share replies, and a batch's other prompts can move one, so they keep their order.
    asking = [s.addressing for s in stages if any(out.persist for out in s.outs)]
    for earlier, later in pairwise(stage for stage in asking if stage in stale):
        after[later].add(earlier)
    for stage in list(dropwhile("preflight".__ne__, after))[1:]:
        after[stage].add("preflight")

    failed = _run_all(after, environments)
    if after and LOCK.exists():
        _order_lock([*locked, *inputs])
    print(f"Failed: {', '.join(failed)}" if failed else "Data and pipelines are up to date.")
    return int(bool(failed))


def job_environments(jobs: int, gpus: list[str]) -> list[Environment]:
    if jobs > len(gpus) > 0:
        print(f"Running {len(gpus)} job(s) at a time, one per GPU.")
    # Threads stay as many as in a serial run, since their number moves a result's last digits.
    # Idle ones sleep, or jobs that share cores would slow each other severalfold.
    shared = {"OMP_WAIT_POLICY": "PASSIVE", **os.environ}
    return [shared | {"CUDA_VISIBLE_DEVICES": gpu} for gpu in gpus[:jobs]] or [shared] * jobs


def _gpus() -> list[str]:
    import torch  # takes seconds, and a serial run does without

    count = torch.cuda.device_count()
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    return visible.split(",")[:count] if visible else [str(index) for index in range(count)]


def _run_all(waiting: Graph, environments: list[Environment]) -> list[str]:
    """The stages that failed. After a failure, those running finish and no other starts."""
    waiting, free = dict(waiting), list(environments)
    done: set[str] = set()
    failed: list[str] = []
    running: dict[Future[int], tuple[str, Environment]] = {}
    with ThreadPoolExecutor(len(free)) as pool:
        while running or (waiting and not failed):
            ready = [stage for stage, after in waiting.items() if after <= done and not failed]
            for stage in ready[: len(free)]:
                del waiting[stage]
                command = ["dvc", "--wait-for-lock", "repro", "--single-item", stage]
                environment = free.pop()
                running[pool.submit(subprocess.call, command, env=environment)] = stage, environment
            for job in wait(running, return_when=FIRST_COMPLETED).done:
                stage, environment = running.pop(job)
                free.append(environment)
                done.add(stage)
                if job.result():
                    failed.append(stage)
    return failed


def _order_lock(order: list[str]) -> None:
    """DVC appends a new stage when it ends; a serial run would have done so in this order."""
    with Repo() as repo, repo.lock, modify_yaml(LOCK) as lock:
        stages = lock["stages"]
        for stage in dict.fromkeys(order):
            if stage in stages:
                stages.move_to_end(stage)


if __name__ == "__main__":
    if not sys.argv[1:] or not sys.argv[1].isdecimal() or int(sys.argv[1]) < 1:
        sys.exit("JOBS must be a whole number, 1 or more.")
    sys.exit(repro(int(sys.argv[1]), *sys.argv[2:]))
