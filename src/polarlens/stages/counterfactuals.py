"""Write one subtask's counterfactuals of English training posts."""

from pathlib import Path

import pandas as pd
from pydantic import PositiveInt

from polarlens import params
from polarlens.augmentation.counterfactuals import VERSIONS, Counterfactuals
from polarlens.augmentation.drafts import Draft, write_posts
from polarlens.augmentation.imported import as_synthetic, read_source
from polarlens.augmentation.oversampling import repeated_posts
from polarlens.augmentation.settings import LLM, OVERSAMPLE, CounterfactualSource, Generator
from polarlens.corpus.labels import POLARIZATION, SUBTASKS
from polarlens.files import read_table, write_table
from polarlens.llm.client import open_llm
from polarlens.llm.request import Sampling
from polarlens.llm.settings import Llms


def main(subtask: str) -> None:
    source = params.read("augment.source", CounterfactualSource)
    count = params.read("augment.cap" if subtask == "subtask1" else "augment.swaps", PositiveInt)
    rows = 2 * VERSIONS * count if subtask == "subtask1" else count
    train = read_table("data/split/eng/train.csv")
    generator, folder = params.read("generator", Generator), Path("data/synthetic", subtask)
    with open_llm(generator, params.read("llm", Llms), folder / "generator-replies.json") as llm:
        if source == LLM:
            posts = write_posts(_plan(subtask, count, train, generator.seed), llm, train)
        elif source == OVERSAMPLE:
            posts = repeated_posts(train, rows)
        else:
            posts = as_synthetic(_read(subtask, source).head(rows), source, train)
    write_table(posts, folder / "generated.csv")


def _plan(subtask: str, count: int, train: pd.DataFrame, seed: int) -> list[Draft]:
    pmi = read_table("data/lexicon.csv").set_index("term")["pmi"].to_dict()
    plan = Counterfactuals(train, pmi, params.read("augment.sampling", Sampling), seed)
    return plan.contrasts(count) if subtask == "subtask1" else plan.swaps(SUBTASKS[subtask], count)


def _read(subtask: str, source: str) -> pd.DataFrame:
    if subtask == "subtask1":
        return read_source("counterfactuals", source, [POLARIZATION])
    posts = read_source("counterfactuals", source, [POLARIZATION, *SUBTASKS[subtask]])
    return posts[posts[POLARIZATION] == 1]
