"""The task's labels in the data's order, their subtasks, and which depend on polarization."""

from collections.abc import Collection

from polarlens.errors import PolarlensError

POLARIZATION = "polarization"
TYPES = ["political", "racial/ethnic", "religious", "gender/sexual", "other"]
MANIFESTATIONS = [
    "stereotype",
    "vilification",
    "dehumanization",
    "extreme_language",
    "lack_of_empathy",
    "invalidation",
]
LABELS = [POLARIZATION, *TYPES, *MANIFESTATIONS]
SUBTASKS = {"subtask1": [POLARIZATION], "subtask2": TYPES, "subtask3": MANIFESTATIONS}


def gated(labels: Collection[str]) -> list[str]:
    """Return the labels that only a polarized post can have. Any other label stands alone."""
    kinds = [*TYPES, *MANIFESTATIONS] if POLARIZATION in labels else []
    return [label for label in labels if label in kinds]


def labels_present(columns: Collection[str], file_name: str) -> list[str]:
    """Return the labels of the subtasks that a file has. Part of a subtask is an error."""
    present = []
    for subtask, labels in SUBTASKS.items():
        missing = [label for label in labels if label not in columns]
        if not missing:
            present += labels
        elif missing != labels:
            lacks = ", ".join(missing)
            raise PolarlensError(f"{file_name} has columns of {subtask}, but not {lacks}")
    return present
