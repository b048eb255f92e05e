"""The parameters that say which of the papers' systems run, and on which languages."""

from typing import Any, Literal

from pydantic import Field, field_validator

from polarlens.evaluation.ensemble import Name
from polarlens.params import Settings

PAPERS_METHODS = ["plain", "masked", "augmented"]
OTHER_SYSTEMS = ["ajt", "member", "detector"]


class Study(Settings):
    language: Name
    # By subtask, the key of `augment` that counts its counterfactuals.
    subtasks: dict[Literal["subtask1", "subtask2", "subtask3"], Literal["cap", "swaps"]] = Field(
        default_factory=dict
    )
    methods: dict[Name, dict[str, Any]] = Field(default_factory=dict)

    @property
    def models(self) -> list[str]:
        methods = [*PAPERS_METHODS, *self.methods]
        return [f"{method}-{subtask}" for method in methods for subtask in self.subtasks]

    @field_validator("subtasks")
    @classmethod
    def _rewrites_only_for_polarization(cls, subtasks: dict[str, str]) -> dict[str, str]:
        if any((count == "cap") != (name == "subtask1") for name, count in subtasks.items()):
            raise ValueError("subtask1 takes cap, and the others take swaps")
        return subtasks

    @field_validator("methods")
    @classmethod
    def _has_new_names(cls, methods: dict[str, Any]) -> dict[str, Any]:
        if taken := [name for name in methods if name in (*PAPERS_METHODS, *OTHER_SYSTEMS)]:
            raise ValueError(f"the name {taken[0]} is taken")
        return methods


class Ajt(Settings):
    languages: list[Name]
