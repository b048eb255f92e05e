"""Write the English training part with its lexicon terms masked."""

from random import Random

from polarlens import params
from polarlens.files import read_table, write_table
from polarlens.lexicon.masking import mask_terms
from polarlens.lexicon.settings import Mask


def main() -> None:
    settings = params.read("mask", Mask)
    posts = read_table("data/split/eng/train.csv")
    terms = set(read_table("data/lexicon.csv")["term"])
    random = Random(settings.seed)
    posts["text"] = [mask_terms(text, terms, settings.rate, random) for text in posts["text"]]
    write_table(posts, "data/training/masked.csv")
