"""Parameters for fine-tuning a classifier."""

from typing import Annotated, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from polarlens.params import Settings, Share

ALL_LINEAR = "all-linear"


class Adapter(Settings):
    """LoRA parameters, under peft's own argument names."""

    r: PositiveInt = 16
    lora_alpha: PositiveInt = 32
    lora_dropout: Annotated[float, Field(ge=0, lt=1)] = 0.0
    target_modules: Annotated[list[str], Field(min_length=1)] | Literal["all-linear"] = "all-linear"
    quantize: bool = True  # hold the frozen weights in NF4, which makes it QLoRA


# A null would take the profile's adapter, so `none` stands for none.
_OptionalAdapter = Annotated[Adapter | None, BeforeValidator(lambda x: None if x == "none" else x)]


class Tuning(Settings):
    model: str
    epochs: PositiveInt
    learning_rate: PositiveFloat
    batch_size: PositiveInt
    accumulation: PositiveInt
    warmup: Share
    weight_decay: NonNegativeFloat
    freeze_embeddings: bool
    max_length: Annotated[int, Field(ge=8)]
    head_boost: PositiveFloat = 1.0
    top_layers: PositiveInt | Literal["all"] = "all"  # the layers that train
    adapter: _OptionalAdapter = None

    @property
    def quantized(self) -> bool:
        return bool(self.adapter and self.adapter.quantize)

    @model_validator(mode="after")
    def _adapts_a_frozen_model(self) -> Self:
        if self.adapter and not self.freeze_embeddings:
            raise ValueError("freeze_embeddings must be true with an adapter")
        return self


class Recipe(Tuning):
    """Fine-tuning parameters, plus those for validation and parallel processes."""

    eval_batch_size: PositiveInt
    eval_steps: PositiveInt | Literal["epoch"]
    keep: Literal["best", "last"]
    patience: PositiveInt | Literal["never"]
    processes: PositiveInt = 1
