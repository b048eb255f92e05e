"""Which training data helps English subtask 1, over several seeds: `ablate.py SEEDS JOBS`.

Queues a DVC experiment of the one model for each kind of data and seed, runs them, and writes
results/ablation.md.
"""

import io
import os
import subprocess
import sys
import time
from pathlib import Path

import dvc.api
import pandas as pd

from machine import describe_machine
from polarlens import params, paths
from polarlens.corpus.labels import POLARIZATION
from polarlens.evaluation.metrics import DEFAULT_THRESHOLD
from polarlens.evaluation.statistics import estimate_f1, mean_over_seeds
from polarlens.experiments.page import Section, write_results
from polarlens.experiments.standings import tested

UNJUDGED = "judge.counterfactuals.kind=none"
ARMS = {
    "plain": ["plain-subtask1"],
    "oversampled": ["augmented-subtask1", "augment.source=oversample", UNJUDGED],
    "masked": ["masked-subtask1"],
    "unjudged": ["augmented-subtask1", UNJUDGED],
    "judged": ["augmented-subtask1"],
}
PAIRS = [*((arm, "plain") for arm in ARMS if arm != "plain"), ("judged", "unjudged")]


def main(seed_count: str, jobs: str) -> None:
    if params.read("judge.counterfactuals.kind", str) == "none":
        sys.exit("The judged data needs a judge: set judge.counterfactuals.kind.")
    first = params.read("training.seed", int)
    seeds = range(first, first + int(seed_count))
    # New names each time, so that a failed experiment is never taken for an older one.
    stamp = time.strftime("%Y%m%d-%H%M%S")
    names = {arm: [f"{arm}-{seed}-{stamp}" for seed in seeds] for arm in ARMS}

    # Once here, or every experiment would generate and judge the same posts.
    subprocess.run(["dvc", "repro", "preflight", "mask", "augment@subtask1"], check=True)
    for arm, (model, *changes) in ARMS.items():
        for seed, name in zip(seeds, names[arm], strict=True):
            settings = [f"--set-param={change}" for change in (*changes, f"training.seed={seed}")]
            queue = ["dvc", "exp", "run", "--queue", "--name", name, *settings]
            _run_to_its_end([*queue, f"evaluate_study@{model}"])
    threads = {"OMP_NUM_THREADS": str(max(1, (os.cpu_count() or 1) // int(jobs)))}
    environment = threads | dict(os.environ) if int(jobs) > 1 else None
    subprocess.run(["dvc", "exp", "run", "--run-all", "--jobs", jobs], check=True, env=environment)

    model = params.read("training.study.model", str)
    note = (
        f"Macro-F1 on the official test set, of {model} in the profile "
        f"{params.read('profile', str)}, over {len(seeds)} seeds from {first}. Oversampled repeats "
        "real posts of the smaller class; unjudged and judged add counterfactuals. Differences "
        "have 95% intervals from a paired bootstrap over both posts and seeds, with Holm's "
        f"correction. Written by `make ablate JOBS={jobs}` on {describe_machine()}."
    )
    write_results(
        Section("Ablation, English subtask 1", note, _rows(names)), Path("results/ablation.md")
    )


def _run_to_its_end(command: list[str]) -> None:
    """Run a command out of reach of our signals: DVC stashes the user's changes as it queues."""
    if status := subprocess.Popen(command, start_new_session=True).wait():
        sys.exit(status)


def _rows(names: dict[str, list[str]]) -> list[dict[str, object]]:
    gold = _read(paths.gold("eng")).query("part == 'test'")[[POLARIZATION]]
    means, summaries = {}, {}
    for arm, (model, *_) in ARMS.items():
        path = paths.model_predictions("eng", "study", model)
        runs = [
            estimate_f1(gold, _read(path, name).loc[gold.index] >= DEFAULT_THRESHOLD)
            for name in names[arm]
        ]
        f1 = pd.Series([run.value for run in runs])
        means[arm] = mean_over_seeds(runs)
        summaries[arm] = {
            "Data": arm,
            "Mean": f"{f1.mean():.3f}",
            "Standard deviation": f"{f1.std():.3f}" if len(f1) > 1 else None,
            "Range": f"{f1.min():.3f} to {f1.max():.3f}",
        }
    tests = tested([means[arm].minus(means[rival]) for arm, rival in PAIRS])
    rows = [
        {**summaries[arm], "Against": rival, **test}
        for (arm, rival), test in zip(PAIRS, tests, strict=True)
    ]
    return [dict(summaries["plain"]), *rows]


def _read(path: Path, experiment: str | None = None) -> pd.DataFrame:
    return pd.read_csv(
        io.BytesIO(dvc.api.read(str(path), rev=experiment, mode="rb")), index_col="id"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
