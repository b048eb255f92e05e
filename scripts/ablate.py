"""Which training data helps the study's subtask 1, over several seeds: `ablate.py SEEDS JOBS`."""

import argparse
from pathlib import Path

from sweep import Setting, count, sweep
from sweep_page import Page

AUGMENTED, UNJUDGED = "evaluate_study@augmented-subtask1", "judge.counterfactuals.kind=none"
ARMS = {
    "plain": Setting("evaluate_study@plain-subtask1"),
    "oversampled": Setting(AUGMENTED, ["augment.source=oversample", UNJUDGED]),
    "masked": Setting("evaluate_study@masked-subtask1"),
    "unjudged": Setting(AUGMENTED, [UNJUDGED]),
    "judged": Setting(AUGMENTED),
}
PAIRS = [*((arm, "plain") for arm in ARMS if arm != "plain"), ("judged", "unjudged")]
NOTE = (
    "Oversampled repeats real posts of the smaller class; unjudged and judged add counterfactuals."
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", type=count)
    parser.add_argument("jobs", type=count)
    given = parser.parse_args()
    command = f"make ablate SEEDS={given.seeds} JOBS={given.jobs}"
    page = Page(Path("results/ablation.md"), "Ablation, subtask 1", "Data", PAIRS, command, NOTE)
    sweep(page, ARMS, given.seeds, given.jobs)


if __name__ == "__main__":
    main()
