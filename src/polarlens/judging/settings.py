from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from polarlens.llm.settings import Role
from polarlens.params import Seed, Settings


class Judge(Role):
    kind: Literal["rubric", "yes_no", "classifier", "none"]
    temperature: Annotated[float, Field(ge=0, le=2)] | None

    @property
    def asks_an_llm(self) -> bool:
        return self.kind in ("rubric", "yes_no")

    @model_validator(mode="after")
    def _has_what_its_kind_needs(self) -> Self:
        if self.asks_an_llm and self.model is None:
            raise ValueError(f"a {self.kind} judge needs a model")
        if self.kind == "rubric" and self.temperature is None:
            raise ValueError("a rubric judge needs a temperature")
        return self


class Audit(Settings):
    posts: Annotated[int, Field(ge=20)]
    min_auc: Annotated[float, Field(gt=0.5, le=1)]
    seed: Seed
