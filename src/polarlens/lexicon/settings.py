from pydantic import PositiveInt

from polarlens.params import Seed, Settings, Share


class Lexicon(Settings):
    threshold: float
    min_count: PositiveInt


class Mask(Settings):
    rate: Share
    seed: Seed
