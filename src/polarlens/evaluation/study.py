"""The nine English models of the counterfactual study."""

from polarlens.corpus.labels import SUBTASKS

VARIANTS = ("plain", "masked", "augmented")
STUDY = {f"{variant}-{subtask}": (variant, subtask) for variant in VARIANTS for subtask in SUBTASKS}
