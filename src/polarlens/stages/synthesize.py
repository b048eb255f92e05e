"""Write one language's synthetic posts for Augment-Judge-Train."""

from pathlib import Path

from polarlens import params
from polarlens.augmentation.drafts import write_posts
from polarlens.augmentation.generators import Generators
from polarlens.augmentation.imported import as_synthetic, read_source
from polarlens.augmentation.release import released_posts
from polarlens.augmentation.settings import LLM, RELEASE, Generator, Synthesis
from polarlens.corpus.labels import POLARIZATION
from polarlens.files import read_table, write_table
from polarlens.llm.client import open_llm
from polarlens.llm.settings import Llms


def main(language: str) -> None:
    settings = params.read(f"synthesize.{language}", Synthesis)
    train = read_table(f"data/split/{language}/train.csv")
    generator, folder = params.read("generator", Generator), Path("data/synthetic", language)
    with open_llm(generator, params.read("llm", Llms), folder / "generator-replies.json") as llm:
        if settings.source == LLM:
            drafts = Generators(train, language, settings, generator.seed).plan()
            posts = write_posts(drafts, llm, train)
        elif settings.source == RELEASE:
            posts = as_synthetic(released_posts(), RELEASE, train)
        else:
            rows = read_source(language, settings.source, [POLARIZATION])
            posts = as_synthetic(rows, settings.source, train)
    write_table(posts, folder / "generated.csv")
