"""Plan new posts from the task's taxonomy: the three generators of Augment-Judge-Train."""

from dataclasses import dataclass
from itertools import cycle, islice, product
from pathlib import Path
from random import Random
from typing import Any

import pandas as pd
from ruamel.yaml import YAML

from polarlens.corpus.labels import POLARIZATION, TYPES
from polarlens.seeds import derive_seed, shuffled
from polarlens.synthetic.drafts import Draft, imbalance
from polarlens.synthetic.llm.request import Writing
from polarlens.synthetic.prompts import IN_ENGLISH, Prompts
from polarlens.synthetic.settings import Synthesis

TAXONOMY: dict[str, Any] = YAML(typ="safe").load(Path(__file__).with_name("taxonomy.yaml"))
STYLE_EXAMPLES = 20
LABEL_EXAMPLES = 5
# Requests that show the same examples share a prefix, which is computed once.
POSTS_PER_STYLE_SAMPLE = 30
POSTS_PER_LABEL_SAMPLE = 10
PROMPTS = Path(__file__).with_name("synthesis_prompts")


@dataclass(frozen=True)
class Synthesizer:
    """The planner of requests. A generator's n-th request is the same however many are planned."""

    train: pd.DataFrame
    language: str
    settings: Synthesis
    seed: int
    prompts: Prompts = IN_ENGLISH

    def plan(self) -> list[Draft]:
        return [*self.hard_negatives(), *self.mimicry(), *self.oversampling()]

    def hard_negatives(self) -> list[Draft]:
        topics = [topic for topics in TAXONOMY["topics"].values() for topic in topics]
        briefs = self._rotation(topics, TAXONOMY["forms"], self.settings.hard_negatives)
        return [
            self._draft("hard_negative", number, 0, topic=topic, form=form)
            for number, (topic, form) in enumerate(briefs)
        ]

    def mimicry(self) -> list[Draft]:
        polarized = self.train[self.train[POLARIZATION] == 1]
        manners = list(TAXONOMY["manifestations"].values())
        briefs = self._rotation(list(TAXONOMY["types"].values()), manners, self.settings.mimicry)
        drafts = []
        for number, (target, manner) in enumerate(briefs):
            examples = self._examples(polarized, STYLE_EXAMPLES, number // POSTS_PER_STYLE_SAMPLE)
            drafts.append(
                self._draft("mimicry", number, 1, examples=examples, target=target, manner=manner)
            )
        return drafts

    def oversampling(self) -> list[Draft]:
        """Plan minority posts, never past balance, with types as frequent as in the real ones."""
        minority, count = imbalance(self.train)
        if self.settings.oversample != "balance":
            count = min(count, self.settings.oversample)
        posts = self.train[self.train[POLARIZATION] == minority]
        combinations = shuffled(posts, self.seed).filter(TYPES)  # a corpus may have none
        drafts = []
        for number in range(count):
            sample = number // POSTS_PER_LABEL_SAMPLE
            types = combinations.iloc[sample % len(combinations)]
            alike = posts[(posts[types.index] == types).all(axis="columns")]
            fields = {
                "examples": self._examples(alike, LABEL_EXAMPLES, sample),
                "required": _targets(types == 1) or ("some group" if minority else "nobody"),
                "forbidden": _targets(types == 0) or "anyone else",
            }
            drafts.append(self._draft("oversample", number, minority, **fields))
        return drafts

    def _rotation(self, first: list[str], second: list[str], count: int) -> list[tuple[str, str]]:
        pairs = list(product(first, second))
        Random(self.seed).shuffle(pairs)
        return list(islice(cycle(pairs), count))

    def _examples(self, posts: pd.DataFrame, count: int, sample: int) -> str:
        return "\n".join(shuffled(posts, self.seed, sample)["text"].head(count))

    def _draft(self, kind: str, number: int, label: int, **fields: str) -> Draft:
        id_ = f"{kind}-{self.language}-{number}"
        messages = self.prompts.render(PROMPTS / f"{kind}.txt", **fields)
        request = Writing(messages, self.settings.sampling, derive_seed(self.seed, id_))
        return Draft(id_, kind, {POLARIZATION: label}, request)


def _targets(chosen: pd.Series) -> str:
    return "; ".join(TAXONOMY["types"][name] for name in chosen.index[chosen])
