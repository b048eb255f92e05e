"""Plan rewrites that decouple lexicon terms from the polarized label, and build their control."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from polarlens.corpus.labels import POLARIZATION
from polarlens.corpus.lexicon import common_words, contains, has_content
from polarlens.seeds import derive_seed, shuffled
from polarlens.synthetic.drafts import Draft, imbalance
from polarlens.synthetic.llm.request import Sampling, Writing
from polarlens.synthetic.prompts import IN_ENGLISH, Prompts
from polarlens.synthetic.screening import Rule
from polarlens.synthetic.settings import OVERSAMPLE

VERSIONS = 3  # rewrites of each kind per post, in subtask 1
PROMPTS = Path(__file__).with_name("counterfactual_prompts")


@dataclass(frozen=True)
class Counterfactuals:
    train: pd.DataFrame
    pmi: dict[str, float]
    sampling: Sampling
    seed: int
    prompts: Prompts = IN_ENGLISH

    def rewrites(self, cap: int) -> list[Draft]:
        """Plan rewrites of `cap` posts: polarized ones without the term, neutral ones with it."""
        return [
            self._draft(kind, post, Rule(term, keep=not label), {POLARIZATION: label}, version)
            for post, term in self._sources([POLARIZATION], cap)
            for kind, label in (("polarized_swap", 1), ("neutral_rewrite", 0))
            for version in range(VERSIONS)
        ]

    def swaps(self, labels: list[str], count: int) -> list[Draft]:
        """Plan label-preserving term swaps for `count` posts that have one of the labels."""
        kept = [POLARIZATION, *labels]
        return [
            self._draft("preserving_swap", post, Rule(term, keep=False), {k: post[k] for k in kept})
            for post, term in self._sources(labels, count)
        ]

    def _sources(self, labels: list[str], count: int) -> list[tuple[dict[Any, Any], str]]:
        """Return posts, each with its term to work on, in an order independent of `count`."""
        positive = self.train[self.train[labels].any(axis="columns")]
        sources = [
            (post, max(terms, key=self._salience))
            for post in shuffled(positive, self.seed).to_dict("records")
            if (terms := [term for term in self.pmi if contains(post["text"], term)])
        ]
        if len(sources) < count:
            print(f"Only {len(sources)} of the {count} posts asked for hold a lexicon term.")
        return sorted(sources, key=lambda source: not has_content(source[1], self._common))[:count]

    @cached_property
    def _common(self) -> set[str]:
        return common_words(self.train)

    def _salience(self, term: str) -> tuple[bool, int, float]:
        return has_content(term, self._common), len(term.split()), self.pmi[term]

    def _draft(
        self, kind: str, post: dict[Any, Any], rule: Rule, labels: dict[str, int], version: int = 0
    ) -> Draft:
        id_ = f"{kind}-{version}-{post['id']}"
        messages = self.prompts.render(PROMPTS / f"{kind}.txt", post=post["text"], term=rule.term)
        request = Writing(messages, self.sampling, derive_seed(self.seed, id_))
        return Draft(id_, kind, labels, request, rule)


def repeated_posts(train: pd.DataFrame, count: int) -> pd.DataFrame:
    """Repeat up to `count` minority posts, never past balance, as a control that adds only rows."""
    minority, shortfall = imbalance(train)
    posts = shuffled(train[train[POLARIZATION] == minority]).head(min(count, shortfall))
    return posts.assign(id=f"{OVERSAMPLE}-0-" + posts["id"], origin=OVERSAMPLE, dropped=None)
