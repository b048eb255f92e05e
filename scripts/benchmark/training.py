"""Fine-tuning on English subtask 1, against transformers' Trainer."""

import tempfile
from statistics import fmean
from typing import Any

import pandas as pd
import torch
import transformers as hf

from benchmark.measure import Figures, apart, compared, in_turns, now
from polarlens.corpus.labels import POLARIZATION
from polarlens.corpus.parts import HELD_OUT, read_parts
from polarlens.evaluation.f1 import macro_f1
from polarlens.hardware import best_device, compute_dtype
from polarlens.training.settings import Tuning
from polarlens.training.start import start_classifier
from polarlens.training.steps import Training

STOCK, TUNED = "Trainer: fp32, batch 8", "Trainer: bf16, grouped by length, our batch size"
WARM_UP_STEPS = 3


def speed(tuning: Tuning) -> list[Figures]:
    """One epoch; the stock Trainer, which is slow, gets a fifth of the posts."""
    train = read_parts("eng", "train")
    tuning = tuning.model_copy(update={"epochs": 1})
    few = train.head(max(len(train) // 5, 64))
    ours, stock, tuned = in_turns(
        (polarlens, tuning, train, 0),
        (trainer, tuning, few, 0, False),
        (trainer, tuning, train, 0, True),
    )
    ours["share_of_matrix_rate"] = ours["flops"] / apart(matrix_products)["flops"]
    work = f"Fine-tune {tuning.model}"
    return [compared(work, STOCK, 7, ours, stock), compared(work, TUNED, 1.3, ours, tuned)]


def quality(tuning: Tuning, seeds: int) -> list[Figures]:
    """Whole trainings, scored on the held-out fifth."""
    train, held_out = read_parts("eng", "train"), read_parts("eng", *HELD_OUT)

    def over_seeds(contender: Any, *options: bool) -> Figures:
        runs = [apart(contender, tuning, train, s, *options, held_out) for s in range(seeds)]
        scores = {f"macro-F1, seed {seed}": run["f1"] for seed, run in enumerate(runs)}
        return runs[0] | {"rate": fmean(run["rate"] for run in runs), "quality": scores}

    ours, work = over_seeds(polarlens), f"Fine-tune {tuning.model} for {tuning.epochs} epochs"
    return [
        compared(work, STOCK, 7, ours, over_seeds(trainer, False)),
        compared(work, TUNED, 1.3, ours, over_seeds(trainer, True)),
    ]


def polarlens(
    tuning: Tuning, train: pd.DataFrame, seed: int, held_out: pd.DataFrame | None = None
) -> Figures:
    hf.set_seed(seed)
    classifier = start_classifier(tuning, [POLARIZATION], [])
    training = Training(classifier, train["text"], train[[POLARIZATION]], tuning, seed)
    rate = _rate([now() for _ in training.steps()], len(train) * tuning.epochs)
    # Six operations for each weight of a layer and each token, padding not counted.
    weights = sum(w.numel() for w in classifier.body.encoder.parameters() if w.ndim == 2)
    tokens = fmean(map(len, classifier.encode(train["text"])))
    figures = {"rate": rate, "flops": 6 * weights * tokens * rate}
    if held_out is not None:
        flagged = classifier.predict_logits(held_out["text"]).numpy() >= 0
        figures["f1"] = macro_f1(held_out[[POLARIZATION]], flagged)
    return figures


def trainer(
    tuning: Tuning,
    train: pd.DataFrame,
    seed: int,
    tuned: bool,
    held_out: pd.DataFrame | None = None,
) -> Figures:
    """Untuned, it has the first paper's settings, which are the Trainer's defaults."""
    hf.set_seed(seed)
    tokenizer, times = hf.AutoTokenizer.from_pretrained(tuning.model), []
    model = hf.AutoModelForSequenceClassification.from_pretrained(tuning.model, dtype=torch.float32)

    def rows(posts: pd.DataFrame) -> list[dict[str, Any]]:
        return [
            {**tokenizer(text, truncation=True, max_length=tuning.max_length), "labels": label}
            for text, label in zip(posts["text"], posts[POLARIZATION], strict=True)
        ]

    class Clock(hf.TrainerCallback):
        def on_step_end(self, *_: Any, **__: Any) -> None:
            times.append(now())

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
        run.train()
        figures = {"rate": _rate(times, len(train) * settings.num_train_epochs)}
        if held_out is not None:
            gold, flagged = held_out[[POLARIZATION]], []
            for row in rows(held_out):  # not by `predict`, which may group them by length too
                tokens = torch.tensor([row["input_ids"]], device=model.device)
                with torch.no_grad():
                    flagged.append([int(model.eval()(tokens).logits.argmax())])
            figures["f1"] = macro_f1(gold, flagged)
    return figures


def matrix_products() -> Figures:
    """The machine's best rate on large matrices, in the precision that training uses."""
    device = best_device()
    size = 8192 if device.type == "cuda" else 2048
    matrix, times = torch.randn(size, size).to(device, compute_dtype(device)), []
    for _ in range(12):
        start = now()
        matrix @ matrix
        times.append(now() - start)
    return {"flops": 2 * size**3 / min(times)}


def _rate(step_ends: list[float], posts: int) -> float:
    """Posts a second, after the first steps."""
    timed = step_ends[WARM_UP_STEPS - 1 :]
    return posts / len(step_ends) * (len(timed) - 1) / (timed[-1] - timed[0])
