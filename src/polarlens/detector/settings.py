from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from polarlens.params import Seed, Settings
from polarlens.training.settings import Tuning

ANY_LANGUAGE = "default"
Remedy = Literal["none", "mask", "mask_filtered", "mask_by_type", "reweight_half", "reweight"]
Seeds = Annotated[list[Seed], Field(min_length=1)]


class Plan(Settings):
    """How one language's encoders are trained: each of them once per seed."""

    encoders: dict[str, Tuning]
    seeds: Seeds
    remedy: Remedy
    lowercase: bool


class Detectors(Settings):
    encoders: dict[Annotated[str, Field(pattern=r"^[a-z0-9_]+$")], Tuning]
    use: dict[str, Annotated[list[str], Field(min_length=1)]]
    seeds: Seeds
    train_with: list[str]
    remedy: Remedy
    contrasts: bool
    lowercase: bool | Literal["auto"]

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
