"""Parameters for fine-tuning a classifier."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from polarlens.params import Settings, Share


class Adapter(Settings):
    """LoRA parameters, under peft's own argument names."""

    r: PositiveInt
    lora_alpha: PositiveInt
    lora_dropout: Annotated[float, Field(ge=0, lt=1)]
    target_modules: Annotated[list[str], Field(min_length=1)]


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


class Recipe(Tuning):
    """Fine-tuning parameters, plus those for validation, adapters and parallel processes."""

    eval_batch_size: PositiveInt
    eval_steps: PositiveInt | Literal["epoch"]
    keep: Literal["best", "last"]
    patience: PositiveInt | Literal["never"]
    adapter: Adapter | None = None
    processes: PositiveInt = 1

    @model_validator(mode="after")
    def _adapts_a_frozen_model(self) -> Self:
        if self.adapter and not self.freeze_embeddings:
            raise ValueError("freeze_embeddings must be true with an adapter")
        return self
