"""Find which words moved a verdict, by leaving each out in turn."""

from typing import NamedTuple

import pandas as pd

from polarlens.corpus.labels import POLARIZATION, gated
from polarlens.corpus.lexicon import Match, find_terms
from polarlens.corpus.text import bare, clean_post, words
from polarlens.detector.model import Detector
from polarlens.detector.status import HAS_SCORE
from polarlens.errors import PolarlensError
from polarlens.evaluation.thresholds import decide_for_analysts

# Each word costs one more scoring of the post.
MAX_WORDS = 128


class Verdict(NamedTuple):
    flagged: bool
    probability: float

    def __str__(self) -> str:
        return f"{'flagged' if self.flagged else 'not flagged'}, at {self.probability:.2f}"


class Explanation(NamedTuple):
    label: str
    whole: Verdict
    threshold: float
    effects: pd.Series  # by word: how much its presence raises the probability
    terms: list[str]  # the lexicon terms in the post
    masked: Verdict  # the verdict without those terms


def explain(detector: Detector, text: str, label: str | None = None) -> Explanation:
    label = label or next(iter(detector.thresholds))
    if label not in detector.thresholds:
        raise PolarlensError(f"the model's labels are {', '.join(detector.thresholds)}")
    if (status := detector.predict([text])["status"][0]) not in HAS_SCORE:
        raise PolarlensError(f"this post gets no score: its status is {status}")
    post = bare(clean_post(text), detector.lowercase)
    singles = list(find_terms(post, set(words(post))))[:MAX_WORDS]
    terms = list(find_terms(post, set(detector.lexicon)))
    versions = [post, _without(post, terms), *(_without(post, [word]) for word in singles)]
    probabilities = detector.probabilities(versions)
    flags = decide_for_analysts(probabilities, detector.thresholds)[label] == 1
    whole, masked, *rest = map(Verdict, flags, probabilities[label])
    effects = whole.probability - pd.Series(
        [verdict.probability for verdict in rest], [post[word.start : word.end] for word in singles]
    )
    strongest = effects.sort_values(key=abs, ascending=False, kind="stable")
    found = list(dict.fromkeys(term.term for term in terms))
    threshold = detector.thresholds[label]
    if label in gated(detector.thresholds):
        threshold = probabilities[POLARIZATION][0] / 2
    return Explanation(label, whole, threshold, strongest, found, masked)


def _without(post: str, matches: list[Match]) -> str:
    for match in reversed(matches):
        post = post[: match.start] + post[match.end :]
    return post
