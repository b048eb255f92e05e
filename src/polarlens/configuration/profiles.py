"""What a profile may hold."""

from collections.abc import Iterator
from typing import Any

from polarlens.trees import flatten, is_within

# dvc.yaml watches a profile by these sections and its recipes. DVC would miss a change elsewhere.
SECTIONS = [
    "corpus",
    "lexicon",
    "generator",
    "augment",
    "synthesize.eng",
    "synthesize.hau",
    "judge.counterfactuals",
    "judge.eng",
    "judge.hau",
    "detector",
]


def profile_faults(written: dict[str, Any], recipes: list[str]) -> Iterator[str]:
    """Of every profile, not only the active one. `written` is params.yaml as it stands."""
    sections = [*SECTIONS, *(f"training.{recipe}" for recipe in recipes)]
    declared = flatten(written)
    for name, profile in written["profiles"].items():
        keys = flatten(profile)
        for key in keys:
            if key not in declared:
                yield f"profiles.{name}.{key}: no such parameter"
            elif not any(is_within(key, section) for section in sections):
                yield f"profiles.{name}.{key}: a profile cannot set it; set {key}"
        for section in sections:
            if name == written["profile"] and not any(is_within(key, section) for key in keys):
                yield f"profiles.{name}.{section}: the profile must set something here"
