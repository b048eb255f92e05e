from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, StringConstraints, field_validator

from polarlens.params import Settings, Share

# Names become file names and arguments of commands.
Name = Annotated[str, StringConstraints(pattern=r"^[a-z0-9_]+$")]


class Member(Settings):
    language: Literal["eng", "hau"]
    recipe: Name
    share: Share


Members = Annotated[dict[Name, Member], Field(min_length=1)]


class Ensemble(Settings):
    weights: dict[str, NonNegativeFloat] | Literal["validation"]

    @field_validator("weights")
    @classmethod
    def _gives_someone_a_vote(cls, weights: dict[str, float] | str) -> dict[str, float] | str:
        if isinstance(weights, dict) and not any(weights.values()):
            raise ValueError("at least one weight must be above 0")
        return weights
