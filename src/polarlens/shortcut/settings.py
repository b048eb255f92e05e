from typing import Annotated

from pydantic import Field

from polarlens.params import Seed, Settings
from polarlens.training.settings import Tuning


class CrossValidation(Settings):
    folds: Annotated[int, Field(ge=2)]
    seed: Seed
    encoder: Tuning
