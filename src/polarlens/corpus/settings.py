"""Parameters for choosing and splitting the corpus, building the lexicon and masking its terms."""

from typing import Annotated, Literal, Self

from pydantic import Field, PositiveInt, model_validator

from polarlens.params import Seed, Settings, Share


class Corpus(Settings):
    source: Literal["polar", "sample"]


class Split(Settings):
    seed: Seed
    validation: Annotated[float, Field(gt=0, lt=1)]
    internal_test: Annotated[float, Field(gt=0, lt=1)]

    @model_validator(mode="after")
    def _leaves_training_posts(self) -> Self:
        if self.validation + self.internal_test >= 1:
            raise ValueError("validation and internal_test together must stay below 1")
        return self


class Lexicon(Settings):
    threshold: float
    min_count: PositiveInt


class Mask(Settings):
    rate: Share
    seed: Seed
