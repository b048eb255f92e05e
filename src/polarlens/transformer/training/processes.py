"""Train one model in several processes, one per device. Each takes its part of every batch."""

import os
import subprocess
import sys

import torch
from accelerate import PartialState
from accelerate.utils import broadcast_object_list, reduce

from polarlens.errors import PolarlensError


def is_spawned() -> bool:
    return "TORCHELASTIC_RUN_ID" in os.environ


def spawn(count: int) -> None:
    """Run the current command again, in `count` processes."""
    if 0 < (gpus := torch.cuda.device_count()) < count:
        raise PolarlensError(f"processes is {count}, but this job has {gpus} GPU(s)")
    launcher = [sys.executable, "-m", "torch.distributed.run", f"--nproc-per-node={count}"]
    meeting = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    if subprocess.run([*launcher, *meeting, *sys.argv]).returncode:
        raise PolarlensError("a training process failed; its message is above")


class Team:
    """The processes that train one model, seen from this one. Create it before the model loads."""

    def __init__(self) -> None:
        self.rank, self.size = 0, 1
        if is_spawned():
            state = PartialState(cpu=not torch.cuda.is_available())
            self.rank, self.size = state.process_index, state.num_processes

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def share(self, rows: list[int]) -> list[int]:
        return rows[self.rank :: self.size]

    def total(self, tensor: torch.Tensor) -> torch.Tensor:
        return tensor if self.size == 1 else reduce(tensor, "sum")

    def add_gradients(self, weights: list[torch.Tensor]) -> None:
        for weight in weights if self.size > 1 else []:
            # A batch can be smaller than the team, and leave a process without a gradient.
            own = torch.zeros_like(weight) if weight.grad is None else weight.grad
            weight.grad = self.total(own)

    def from_leader(self, values: list[float]) -> list[float]:
        """Return the leader's values, so that all decide alike however their devices round."""
        return values if self.size == 1 else list(broadcast_object_list(values))
