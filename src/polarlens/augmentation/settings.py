from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeInt, model_validator

from polarlens.llm.request import Sampling
from polarlens.llm.settings import Role
from polarlens.params import Seed, Settings

LLM = "llm"
RELEASE = "ajt-release"
OVERSAMPLE = "oversample"

# Otherwise the name of a file in the set's folder under data/sources, which DVC watches.
_FILE_NAME = r"[^/\\]+\.(?i:csv|tsv)"
CounterfactualSource = Annotated[str, Field(pattern=rf"^({LLM}|{OVERSAMPLE}|{_FILE_NAME})$")]


class Generator(Role):
    seed: Seed


class Synthesis(Settings):
    source: Annotated[str, Field(pattern=rf"^({LLM}|{RELEASE}|{_FILE_NAME})$")]
    hard_negatives: NonNegativeInt
    mimicry: NonNegativeInt
    oversample: NonNegativeInt | Literal["balance"]
    sampling: Sampling

    @model_validator(mode="after")
    def _asks_for_posts(self) -> Self:
        if self.source == LLM and not (self.hard_negatives or self.mimicry or self.oversample):
            raise ValueError("hard_negatives, mimicry and oversample are all 0")
        return self
