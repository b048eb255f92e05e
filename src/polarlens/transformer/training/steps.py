"""Run training steps on binary cross-entropy, resumably and with faster dropout on CPUs."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from math import isfinite
from random import Random
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.overrides import TorchFunctionMode
from torch.utils import deterministic
from tqdm import tqdm

from polarlens import progress
from polarlens.errors import PolarlensError
from polarlens.seeds import derive_seed
from polarlens.transformer.batches import chunks, epoch_batches
from polarlens.transformer.classifier import Classifier
from polarlens.transformer.training.checkpoints import Checkpoints
from polarlens.transformer.training.optimizer import Optimizer
from polarlens.transformer.training.processes import Team
from polarlens.transformer.training.settings import Tuning


class Training:
    def __init__(
        self,
        classifier: Classifier,
        texts: Iterable[str],
        targets: ArrayLike,
        tuning: Tuning,
        seed: int,
        importance: ArrayLike = 1.0,
    ) -> None:
        """Plan every step and set up the optimizer. `importance` weights each target's loss."""
        self.team = Team()
        self.losses: list[float] = []  # of every step so far
        self.notes: dict[str, Any] = {}  # the caller's own state, which checkpoints keep too
        self._classifier, self._tuning, self._seed = classifier, tuning, seed
        self._posts = classifier.encode(texts)
        self._gold, self._importance = (
            torch.tensor(values, dtype=torch.float32, device=classifier.model.device)
            for values in np.broadcast_arrays(targets, importance)
        )
        lengths, random = [len(tokens) for tokens in self._posts], Random(seed)
        epochs = (epoch_batches(lengths, tuning.batch_size, random) for _ in range(tuning.epochs))
        # The plan lists, for each step, the batches whose gradients it adds up.
        self.plan = [step for batches in epochs for step in chunks(batches, tuning.accumulation)]
        self._optimizer = Optimizer(classifier, tuning, len(self.plan))
        if classifier.model.device.type == "cuda":
            os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
            torch.use_deterministic_algorithms(True, warn_only=True)
            # Deterministic mode would otherwise spend time filling every new tensor.
            deterministic.fill_uninitialized_memory = False  # type: ignore[attr-defined]

    def steps(self, checkpoints: Checkpoints | None = None, *context: object) -> Iterator[int]:
        """Take the remaining steps, and yield each one's number.

        `context` joins the checkpoint's key: pass anything else that the caller's notes depend on.
        """
        checkpoint = checkpoints and checkpoints.of(self._inputs(), *context)
        if checkpoint and (state := checkpoint.load()):
            self.losses, self.notes = state["losses"], state["notes"]
            self._optimizer.restore(state.pop("optimizer"))
            print(f"Resuming after step {len(self.losses)} of {len(self.plan)}.", flush=True)
        quiet = {} if self.team.leads else {"disable": True}
        for batches in tqdm(self.plan[len(self.losses) :], "training", smoothing=0.02, **quiet):
            self.losses.append(self._step(batches))
            progress.report(len(self.losses), train_loss=self.losses[-1])
            yield len(self.losses)
            if checkpoint and self.team.leads and checkpoint.is_due():
                state = {"losses": self.losses, "notes": self.notes}
                checkpoint.save(state | {"optimizer": self._optimizer.state()})

    def finish(self, checkpoints: Checkpoints | None) -> None:
        for _ in self.steps(checkpoints):
            pass

    def weights(self) -> dict[str, torch.Tensor]:
        """Return a copy of the trainable weights, on the CPU."""
        trainable = self._optimizer.weights
        return {name: weight.detach().to("cpu", copy=True) for name, weight in trainable.items()}

    @torch.no_grad()
    def set_weights(self, weights: dict[str, torch.Tensor]) -> None:
        for name, weight in self._optimizer.weights.items():
            weight.copy_(weights[name])

    def _step(self, batches: list[list[int]]) -> float:
        # Dropout has a seed for each step, so a resumed run draws what an unbroken one would.
        torch.manual_seed(derive_seed(self._seed, len(self.losses), self.team.rank))
        classifier = self._classifier
        if not classifier.body.training:  # setting it anew would visit every module
            classifier.model.train()
        count = sum(map(len, batches)) * len(classifier.labels)
        own = torch.zeros((), device=classifier.model.device)
        for rows in filter(None, map(self.team.share, batches)):
            batch = classifier.batch([self._posts[row] for row in rows])
            with QuickDropout() if batch.is_cpu else nullcontext():
                logits = classifier.logits(batch)
            loss = binary_cross_entropy_with_logits(
                logits, self._gold[rows], self._importance[rows] / count, reduction="sum"
            )
            self._optimizer.backward(loss)
            own += loss.detach()
        self.team.add_gradients(list(self._optimizer.weights.values()))
        self._optimizer.step()
        # Only now wait for the GPU, which has been at work while Python queued the update.
        if not isfinite(total := self.team.total(own).item()):
            model = self._tuning.model
            raise PolarlensError(f"the loss of {model} is {total}; lower its learning_rate")
        return total

    def _inputs(self) -> list[object]:
        model = self._classifier.model
        # A model can change under the same name, so include a few numbers of every tensor.
        start = [weight.detach().flatten()[:64].tolist() for weight in model.parameters()]
        data = [self._posts, self._gold.tolist(), self._importance.tolist()]
        hardware = [model.device.type, str(self._classifier.dtype), self.team.size]
        return [self._tuning.model_dump(), self._seed, data, start, hardware]


class QuickDropout(TorchFunctionMode):
    """A faster stand-in for torch's CPU dropout, which takes up to a sixth of a step."""

    def __torch_function__(
        self, function: Callable[..., Any], _: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        # Intercept the function itself, because attention calls dropout without a module.
        if function is torch.nn.functional.dropout:
            function = _dropout
        return function(*args, **kwargs or {})


def _dropout(states: torch.Tensor, p: float, training: bool, inplace: bool) -> torch.Tensor:
    if not (training and p):
        return states
    # Torch draws a number at a time. Here it only seeds, and each 64-bit draw decides four values.
    random = np.random.SFC64(int(torch.randint(2**62, ())))
    draws = random.random_raw(states.numel() // 4 + 1).view(np.uint16)[: states.numel()]
    kept = torch.from_numpy((draws >= int(p * 2**16)).view(np.uint8)).view(states.shape)
    return states * kept.to(states.dtype).div_(1 - p)
