"""The task's labels, in the data's order."""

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
