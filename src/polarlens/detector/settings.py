"""The parameters of the detector and its cross-validation, and one language's training plan."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from polarlens.params import DEFAULT, Seed, Settings
from polarlens.transformer.training.settings import Tuning

Remedy = Literal["none", "mask", "mask_filtered", "mask_by_type", "reweight_half", "reweight"]
Seeds = Annotated[list[Seed], Field(min_length=1)]
Folds = Annotated[int, Field(ge=2)]


class Encoder(Tuning):
    """Fine-tuning parameters of a detector's encoder. `epochs` are those of each fold."""

    first_epochs: NonNegativeInt = 1  # on the posts from elsewhere, before the folds part
    max_seeds: PositiveInt | None = None  # for one that is too large to keep once for each seed


class Plan(Settings):
    """How one language's encoders are trained: each of them once per seed."""

    encoders: dict[str, Encoder]
    student: Encoder
    seeds: Seeds
    folds: Folds
    remedy: Remedy
    lowercase: bool

    @property
    def runs(self) -> dict[str, tuple[Encoder, int]]:
        """Each trained encoder's settings and seed, by the name of its folder."""
        return {
            f"{name}-{seed}": (tuning, seed)
            for name, tuning in self.encoders.items()
            for seed in self.seeds[: tuning.max_seeds]
        }


class Student(Settings):
    start: dict[str, str]  # by language, the entry of `encoders` that it is trained as
    layers: PositiveInt
    epochs: PositiveInt
    remixes: NonNegativeInt
    outside_posts: NonNegativeInt


class DetectorSettings(Settings):
    encoders: dict[Annotated[str, Field(pattern=r"^[a-z0-9_]+$")], Encoder]
    use: dict[str, Annotated[list[str], Field(min_length=1)]]
    seeds: Seeds
    folds: Folds
    train_with: list[str]
    outside: bool
    remedy: Remedy
    contrasts: bool
    lowercase: bool | Literal["auto"]
    student: Student

    @model_validator(mode="after")
    def _uses_known_encoders(self) -> Self:
        starts = {language: [name] for language, name in self.student.start.items()}
        for key, chosen in {"use": self.use, "student.start": starts}.items():
            if DEFAULT not in chosen:
                raise ValueError(f"{key}.{DEFAULT} is missing")
            for language, names in chosen.items():
                if unknown := [name for name in names if name not in self.encoders]:
                    fault = f"there is no detector.encoders.{unknown[0]}"
                    raise ValueError(f"{key}.{language}: {fault}")
        return self

    def encoders_of(self, language: str) -> dict[str, Encoder]:
        names = self.use.get(language, self.use[DEFAULT])
        return {name: self.encoders[name] for name in names}

    def student_of(self, language: str) -> Encoder:
        return self.encoders[self.student.start.get(language, self.student.start[DEFAULT])]


class CrossValidation(Settings):
    folds: Folds
    seed: Seed
    encoder: Encoder
