"""The parameters of the detector and its cross-validation, and one language's training plan."""

from itertools import product
from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from polarlens.params import Seed, Settings
from polarlens.transformer.training.settings import Tuning

ANY_LANGUAGE = "default"
Remedy = Literal["none", "mask", "mask_filtered", "mask_by_type", "reweight_half", "reweight"]
Seeds = Annotated[list[Seed], Field(min_length=1)]


class Plan(Settings):
    """How one language's encoders are trained: each of them once per seed."""

    encoders: dict[str, Tuning]
    seeds: Seeds
    remedy: Remedy
    lowercase: bool

    @property
    def runs(self) -> dict[str, tuple[Tuning, int]]:
        """Each trained encoder's settings and seed, by the name of its folder."""
        pairs = product(self.encoders.items(), self.seeds)
        return {f"{name}-{seed}": (tuning, seed) for (name, tuning), seed in pairs}


class Student(Settings):
    layers: PositiveInt
    epochs: PositiveInt
    remixes: NonNegativeInt


class DetectorSettings(Settings):
    encoders: dict[Annotated[str, Field(pattern=r"^[a-z0-9_]+$")], Tuning]
    use: dict[str, Annotated[list[str], Field(min_length=1)]]
    seeds: Seeds
    train_with: list[str]
    remedy: Remedy
    contrasts: bool
    lowercase: bool | Literal["auto"]
    student: Student

    @model_validator(mode="after")
    def _uses_known_encoders(self) -> Self:
        if ANY_LANGUAGE not in self.use:
            raise ValueError(f"use.{ANY_LANGUAGE} is missing")
        for language, names in self.use.items():
            if unknown := [name for name in names if name not in self.encoders]:
                raise ValueError(f"use.{language}: there is no detector.encoders.{unknown[0]}")
        return self

    def encoders_of(self, language: str) -> dict[str, Tuning]:
        names = self.use.get(language, self.use[ANY_LANGUAGE])
        return {name: self.encoders[name] for name in names}


class CrossValidation(Settings):
    folds: Annotated[int, Field(ge=2)]
    seed: Seed
    encoder: Tuning
