"""Write one subtask's counterfactuals of English training posts."""

import pandas as pd
from pydantic import PositiveInt

from polarlens import params
from polarlens.augmentation.counterfactuals import VERSIONS, Counterfactuals
from polarlens.augmentation.drafts import write_posts
from polarlens.augmentation.imported import as_synthetic, read_source
from polarlens.augmentation.oversampling import repeated_posts
from polarlens.augmentation.settings import LLM, OVERSAMPLE, CounterfactualSource, Generator
from polarlens.corpus.labels import POLARIZATION, SUBTASKS
from polarlens.files import read_table, write_table
from polarlens.llm.request import Sampling


def main(subtask: str) -> None:
    source = params.read("augment.source", CounterfactualSource)
    count = params.read("augment.cap" if subtask == "subtask1" else "augment.swaps", PositiveInt)
    rows = 2 * VERSIONS * count if subtask == "subtask1" else count
    train = read_table("data/split/eng/train.csv")
    if source == LLM:
        posts = _generate(subtask, count, train)
    elif source == OVERSAMPLE:
        posts = repeated_posts(train, rows)
    else:
        posts = as_synthetic(_read(subtask, source).head(rows), source, train)
    write_table(posts, f"data/synthetic/{subtask}/generated.csv")


def _generate(subtask: str, count: int, train: pd.DataFrame) -> pd.DataFrame:
    generator = params.read("generator", Generator)
    pmi = read_table("data/lexicon.csv").set_index("term")["pmi"].to_dict()
    plan = Counterfactuals(train, pmi, params.read("augment.sampling", Sampling), generator.seed)
    drafts = (
        plan.contrasts(count) if subtask == "subtask1" else plan.swaps(SUBTASKS[subtask], count)
    )
    return write_posts(drafts, generator, train)


def _read(subtask: str, source: str) -> pd.DataFrame:
    if subtask == "subtask1":
        return read_source("counterfactuals", source, [POLARIZATION])
    posts = read_source("counterfactuals", source, [POLARIZATION, *SUBTASKS[subtask]])
    return posts[posts[POLARIZATION] == 1]
