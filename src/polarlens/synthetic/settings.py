"""Parameters for generating and judging synthetic posts."""

from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    NonNegativeInt,
    PositiveInt,
    ValidationInfo,
    field_validator,
    model_validator,
)

from polarlens.params import Seed, Settings
from polarlens.synthetic.llm.request import Sampling
from polarlens.synthetic.llm.settings import Role
from polarlens.synthetic.prompts import check_prompt

LLM = "llm"
RELEASE, RELEASE_LANGUAGE = "ajt-release", "hau"
OVERSAMPLE = "oversample"

# Any other source names a file in the set's folder under data/sources, which DVC watches.
_FILE_NAME = r"[^/\\]+\.(?i:csv|tsv)"
CounterfactualSource = Annotated[str, Field(pattern=rf"^({LLM}|{OVERSAMPLE}|{_FILE_NAME})$")]


class Generator(Role):
    seed: Seed


class OwnPrompts(Settings):
    """Texts that replace built-in prompts, each under that prompt's name."""

    @field_validator("*")
    @classmethod
    def _has_known_fields(cls, text: str | None, info: ValidationInfo) -> str | None:
        if text is not None:
            check_prompt(str(info.field_name), text)
        return text


class RewritePrompts(OwnPrompts):
    polarized_swap: str | None = None
    neutral_rewrite: str | None = None


class SwapPrompts(OwnPrompts):
    preserving_swap: str | None = None


class SynthesisPrompts(OwnPrompts):
    hard_negative: str | None = None
    mimicry: str | None = None
    oversample: str | None = None


class CounterfactualPrompts(Settings):
    cap: RewritePrompts
    swaps: SwapPrompts


class Augment(Settings):
    source: CounterfactualSource
    cap: PositiveInt
    swaps: PositiveInt
    sampling: Sampling
    prompts: CounterfactualPrompts


class Synthesis(Settings):
    source: Annotated[str, Field(pattern=rf"^({LLM}|{RELEASE}|{_FILE_NAME})$")]
    hard_negatives: NonNegativeInt
    mimicry: NonNegativeInt
    oversample: NonNegativeInt | Literal["balance"]
    sampling: Sampling
    prompts: SynthesisPrompts = SynthesisPrompts()

    @model_validator(mode="after")
    def _asks_for_posts(self) -> Self:
        if self.source == LLM and not (self.hard_negatives or self.mimicry or self.oversample):
            raise ValueError("hard_negatives, mimicry and oversample are all 0")
        return self


class Judge(Role):
    kind: Literal["rubric", "yes_no", "classifier", "none"]
    temperature: Annotated[float, Field(ge=0, le=2)] | None
    prompt: str | None = None

    @property
    def asks_an_llm(self) -> bool:
        return self.kind in ("rubric", "yes_no")

    @field_validator("prompt")
    @classmethod
    def _has_known_fields(cls, text: str | None, info: ValidationInfo) -> str | None:
        if text is not None:
            check_prompt("yes_no" if info.data.get("kind") == "yes_no" else "rubric", text)
        return text

    @model_validator(mode="after")
    def _has_what_its_kind_needs(self) -> Self:
        if self.asks_an_llm and self.model is None:
            raise ValueError(f"a {self.kind} judge needs a model")
        if self.kind == "rubric" and self.temperature is None:
            raise ValueError("a rubric judge needs a temperature")
        return self


def rating_sampling(temperature: float) -> Sampling:
    """Return the sampling parameters of a rubric judge, whose whole reply is one number."""
    return Sampling(temperature=temperature, top_p=1.0, max_new_tokens=32)


class Audit(Settings):
    posts: Annotated[int, Field(ge=20)]
    min_auc: Annotated[float, Field(gt=0.5, le=1)]
    seed: Seed
