"""Fine-tuning on English subtask 1, against transformers' Trainer."""

import tempfile
from collections.abc import Sequence
from itertools import islice
from math import ceil
from statistics import fmean
from typing import Any

import pandas as pd
import torch
import transformers as hf

from benchmark.measure import Figures, all_turns, apart, compared, in_turns, median_run, now
from polarlens.corpus.labels import POLARIZATION
from polarlens.corpus.split import HELD_OUT, read_parts
from polarlens.evaluation.paired import paired_test
from polarlens.evaluation.statistics import Estimate, estimate_f1
from polarlens.transformer.loading import best_device, compute_dtype
from polarlens.transformer.training.settings import Tuning
from polarlens.transformer.training.start import start_classifier
from polarlens.transformer.training.steps import Training

TARGETS = {"Trainer: fp32, batch 8": 7, "Trainer: bf16, grouped by length, our batch size": 1.3}
WARM_UP_STEPS = 3


def speed(tuning: Tuning) -> list[Figures]:
    """Time an epoch's steps. The stock Trainer, which is slow, gets a fifth of the posts."""
    train = read_parts("eng", "train")
    few = train.head(max(len(train) // 5, 64))
    ours, *peers = in_turns(
        (polarlens, tuning, train, 0),
        (trainer, tuning, few, 0, False),
        (trainer, tuning, train, 0, True),
    )
    ours["share_of_matrix_rate"] = ours["flops"] / apart(matrix_products)["flops"]
    return [
        compared(f"Fine-tune {tuning.model}", peer, target, ours, theirs)
        for (peer, target), theirs in zip(TARGETS.items(), peers, strict=True)
    ]


def quality(tuning: Tuning, seeds: int) -> list[Figures]:
    """Time whole trainings, with a seed for each turn, and score them on the held-out fifth."""
    train, held_out = read_parts("eng", "train"), read_parts("eng", *HELD_OUT)
    sides: list[tuple[Any, ...]] = [(polarlens,), (trainer, False), (trainer, True)]
    rounds = [
        [(side, tuning, train, seed, *options, held_out) for side, *options in sides]
        for seed in range(seeds)
    ]
    (ours, our_f1), *peers = (_over_seeds(runs, held_out) for runs in all_turns(rounds))
    rows = []
    for (peer, target), (theirs, their_f1) in zip(TARGETS.items(), peers, strict=True):
        gain, _ = paired_test(our_f1, their_f1)
        row = compared(f"Fine-tune {tuning.model} to the end", peer, target, ours, theirs)
        rows.append(row | {"f1_gain": [gain.value, *gain.interval]})
    return rows


def _over_seeds(runs: Sequence[Figures], held_out: pd.DataFrame) -> tuple[Figures, list[Estimate]]:
    """Return the median run's figures with every seed's macro-F1, and those as estimates."""
    f1 = [estimate_f1(held_out[[POLARIZATION]], run.pop("flagged")) for run in runs]
    scores = {f"macro-F1, seed {seed}": estimate.value for seed, estimate in enumerate(f1)}
    return median_run(runs) | {"quality": scores}, f1


def polarlens(
    tuning: Tuning, train: pd.DataFrame, seed: int, held_out: pd.DataFrame | None = None
) -> Figures:
    hf.set_seed(seed)
    classifier = start_classifier(tuning, [POLARIZATION], [])
    training = Training(classifier, train["text"], train[[POLARIZATION]], tuning, seed)
    epoch = len(training.plan) // tuning.epochs
    steps = islice(training.steps(), _last_step(epoch) if held_out is None else None)
    rate = _rate([now() for _ in steps], len(train) / epoch)
    # Six operations for each weight of a layer and each token, padding not counted.
    weights = sum(w.numel() for w in classifier.body.encoder.parameters() if w.ndim == 2)
    tokens = fmean(map(len, classifier.encode(train["text"])))
    figures: Figures = {"rate": rate, "flops": 6 * weights * tokens * rate}
    if held_out is not None:
        figures["flagged"] = (classifier.predict_logits(held_out["text"]) >= 0).tolist()
    return figures


def trainer(
    tuning: Tuning,
    train: pd.DataFrame,
    seed: int,
    tuned: bool,
    held_out: pd.DataFrame | None = None,
) -> Figures:
    """Time the Trainer. Untuned, it has its defaults, which are the first paper's settings."""
    hf.set_seed(seed)
    tokenizer, times = hf.AutoTokenizer.from_pretrained(tuning.model), []
    model = hf.AutoModelForSequenceClassification.from_pretrained(tuning.model, dtype=torch.float32)

    def rows(posts: pd.DataFrame) -> list[dict[str, Any]]:
        return [
            {**tokenizer(text, truncation=True, max_length=tuning.max_length), "labels": label}
            for text, label in zip(posts["text"], posts[POLARIZATION], strict=True)
        ]

    class Clock(hf.TrainerCallback):
        def on_step_end(self, _args: Any, _state: Any, control: Any, **_: Any) -> None:
            times.append(now())
            if held_out is None and len(times) == _last_step(epoch):
                control.should_training_stop = True

    quick = {
        "bf16": compute_dtype(best_device()) == torch.bfloat16,
        "optim": "adamw_torch_fused",
        "train_sampling_strategy": "group_by_length",
        "per_device_train_batch_size": tuning.batch_size,
        "num_train_epochs": tuning.epochs,
        "learning_rate": tuning.learning_rate,
        "warmup_steps": tuning.warmup,
    }
    with tempfile.TemporaryDirectory() as folder:
        settings = hf.TrainingArguments(
            folder,
            seed=seed,
            use_cpu=best_device().type == "cpu",
            save_strategy="no",
            report_to="none",
            disable_tqdm=True,
            **quick if tuned else {"num_train_epochs": min(3, tuning.epochs)},
        )
        parts = {"train_dataset": rows(train), "processing_class": tokenizer}
        run = hf.Trainer(model, settings, callbacks=[Clock()], **parts)
        epoch = ceil(len(train) / settings.train_batch_size)
        run.train()
        figures: Figures = {"rate": _rate(times, len(train) / epoch)}
        if held_out is not None:
            figures["flagged"] = flagged = []
            for row in rows(held_out):  # not by `predict`, which may group them by length too
                tokens = torch.tensor([row["input_ids"]], device=model.device)
                with torch.no_grad():
                    flagged.append([int(model.eval()(tokens).logits.argmax())])
    return figures


def matrix_products() -> Figures:
    """Measure the machine's best rate on large matrices, in the precision that training uses."""
    device = best_device()
    size = 8192 if device.type == "cuda" else 2048
    matrix, times = torch.randn(size, size).to(device, compute_dtype(device)), []
    for _ in range(12):
        start = now()
        matrix @ matrix
        times.append(now() - start)
    return {"flops": 2 * size**3 / min(times)}


def _last_step(steps_per_epoch: int) -> int:
    """Make the timed steps span a whole epoch, since the Trainer opens one with its longest."""
    return WARM_UP_STEPS + steps_per_epoch


def _rate(step_ends: list[float], posts_per_step: float) -> float:
    """Return the posts a second, leaving out the first steps."""
    timed = step_ends[WARM_UP_STEPS - 1 :]
    return posts_per_step * (len(timed) - 1) / (timed[-1] - timed[0])
