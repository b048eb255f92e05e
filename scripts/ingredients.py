"""Measure what each kind of training post adds to the English detector: results/ingredients.md."""

import tempfile
from pathlib import Path

import pandas as pd

from machine import describe_machine
from polarlens import params, paths
from polarlens.corpus.labels import LABELS, SUBTASKS
from polarlens.corpus.settings import Lexicon, Mask
from polarlens.corpus.split import HELD_OUT, read_parts, read_unseen
from polarlens.detector.assemble import assemble
from polarlens.detector.model import Detector
from polarlens.detector.settings import DetectorSettings
from polarlens.detector.training import train_encoders
from polarlens.detector.training_posts import gather_posts, plan_for
from polarlens.evaluation.metrics import macro_f1
from polarlens.evaluation.outside import described, outside_scores
from polarlens.evaluation.thresholds import decide
from polarlens.experiments.page import Section, write_results
from polarlens.experiments.results import detector_result
from polarlens.files import read_table

ALL_PARTS = ("train", *HELD_OUT)
# The parts of POLAR's train file, and whether the contrasts join them.
ARMS = {
    "POLAR's training part": (("train",), False),
    "All of POLAR's train file": (ALL_PARTS, False),
    "With contrasts": (ALL_PARTS, True),
}


def main() -> None:
    settings, texts = params.read("detector", DetectorSettings), read_unseen("eng")
    whole = detector_result("eng")
    columns = {}
    for name, (parts, contrasts) in ARMS.items():
        changed = settings.model_copy(update={"contrasts": contrasts, "outside": False})
        with tempfile.TemporaryDirectory() as folder:
            detector = _train(read_parts("eng", *parts), changed, Path(folder))
            probabilities = detector.probabilities(texts.set_index("id")["text"])
        columns[name] = _figures(probabilities, detector.thresholds)
    columns["With outside posts too"] = _figures(whole.probabilities, whole.thresholds)
    note = (
        f"The English detector on {', '.join(whole.models)}, with one more ingredient in each "
        "column; the last is the pipeline's. All train through folds, with one seed, and are "
        "scored as in the report, so differences under 0.02 or five points are noise. Written by "
        f"`make ingredients` in the profile {params.read('profile', str)}, on {describe_machine()}."
    )
    rows = pd.DataFrame(columns).reset_index(names="Measure").to_dict("records")
    write_results(Section("What each ingredient buys", note, rows), Path("results/ingredients.md"))


def _train(own: pd.DataFrame, settings: DetectorSettings, folder: Path) -> Detector:
    """Build the detector as the pipeline does, with an encoder standing in for its student."""
    lexicon, mask = params.read("lexicon", Lexicon), params.read("mask", Mask)
    plan = plan_for("eng", {"eng": own}, settings)
    posts = gather_posts({"eng": own}, None, LABELS, plan, settings, lexicon, mask)
    logits, _ = train_encoders(posts.train, posts.held_out, LABELS, plan, folder)
    student = folder / next(iter(plan.runs))
    return assemble("eng", plan, folder, student, posts, logits, lexicon).detector


def _figures(probabilities: pd.DataFrame, thresholds: dict[str, float]) -> dict[str, str]:
    gold = detector_result("eng").parts["test"]
    verdicts = decide(probabilities.loc[gold.index], thresholds)
    scores = (macro_f1(gold[labels], verdicts[labels]) for labels in SUBTASKS.values())
    outside = read_table(paths.outside_gold("eng")).set_index("id")
    polar = {"POLAR's test, subtasks 1 / 2 / 3": " / ".join(f"{f1:.3f}" for f1 in scores)}
    return polar | described(outside_scores(outside, probabilities, thresholds))


if __name__ == "__main__":
    main()
