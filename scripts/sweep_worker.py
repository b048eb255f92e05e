"""Reproduce a sweep's experiments, each in its own folder: `sweep_worker.py LOCKS ANSWERS`.

It reads a request from each line of its input, and writes a line to the file descriptor ANSWERS
when that has succeeded. One worker serves many experiments, so the large libraries are imported
once. When its input closes, as it does however the sweep ends, it kills itself and its stage.

Like repro.py, this file imports no part of polarlens, so that a stage runs its folder's code.
"""

import hashlib
import json
import os
import signal
import sys
from contextlib import nullcontext
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import Any

from dvc.exceptions import DvcException
from dvc.repo import Repo
from filelock import FileLock

from repro import Runner, Stage, asks_an_llm


class SharingRunner(Runner):
    """Runs no stage that another job is running: it waits, and then finds it in the run cache."""

    def __init__(self, repo: Repo, target: str, locks: Path) -> None:
        super().__init__(repo, [target], jobs=1, quiet=True)
        self._locks = locks

    def _reproduce(self, stage: Stage) -> None:
        work = [stage.cmd, *(each.get_hash().value for each in stage.deps if each.exists)]
        with FileLock(self._locks / hashlib.sha256(json.dumps(work).encode()).hexdigest()):
            super()._reproduce(stage)

    def _run_command(self, stage: Stage, **options: Any) -> None:
        # Different stages share replies too, such as those for the first 50 posts of two caps.
        with FileLock(self._locks / "llm") if asks_an_llm(stage) else nullcontext():
            print(f"{os.environ['DVC_EXP_NAME']}: running {stage.name}", file=sys.stderr)
            super()._run_command(stage, **options)


def _listen(requests: SimpleQueue[dict[str, str]]) -> None:
    # Not sys.stdin, whose lock this thread would hold as Python exits.
    with open(os.dup(0)) as lines:  # noqa: PTH123
        for line in lines:
            requests.put(json.loads(line))
    os.killpg(0, signal.SIGKILL)


def main(locks: str, answers: str) -> None:
    requests = SimpleQueue[dict[str, str]]()
    Thread(target=_listen, args=[requests], daemon=True).start()
    while request := requests.get():
        os.chdir(request["folder"])
        os.environ["DVC_EXP_NAME"] = request["name"]
        try:
            with Repo(_wait_for_lock=True) as repo:
                SharingRunner(repo, request["target"], Path(locks)).run()
        except DvcException as error:
            sys.exit(f"ERROR: {error}")
        os.write(int(answers), b"done\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
