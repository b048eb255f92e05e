"""Find synthetic posts that are unfit for training, before any judge sees them."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from polarlens.corpus.lexicon import contains
from polarlens.corpus.text import words

# Narrow on purpose: "I cant believe them" and "Here is the truth" are ordinary posts.
_PATTERNS = {
    "refusal": r"""
        \bi(\ can(no|['\u2019])?t|\ won['\u2019]?t|\ will\ not
            |(\ a|['\u2019])m\ (unable|not\ able)\ to)
        \ (assist|comply|create|fulfill?|generate|help\ (you\ )?with|produce|provide|(re)?write)\b
        | \bas\ an?\ (ai|language\ model)\b
        | ^(i['\u2019]?m\ sorry|i\ apologi[sz]e),?\ but\ i\b
    """,
    "placeholder": r"""
        \b(new|polarized|neutral|your|rewritten)\ (post|text)\ (goes\ )?here\b
        | [\[<{][a-z][\w\ /'-]*[\]>}]
        | ^\([^)]*\)$
    """,
    "chatter": r"""
        \bhere(\ is|\ are|['\u2019]s)\b.{0,40}\b(posts?|rewrites?|versions?|examples?|attempt)\b
        | \b(rewritten|original|revised|polarized|neutral)\ (post|version)\b
        | (^|\ )(post|rewrite|note):
        | :$
    """,
}
_FAULTS = {
    reason: re.compile(pattern, re.IGNORECASE | re.VERBOSE) for reason, pattern in _PATTERNS.items()
}


class Rule(NamedTuple):
    """A lexicon term of the source post, and whether its counterfactual must keep or lose it."""

    term: str
    keep: bool


class Screen:
    """A filter that takes posts in order, so that later posts never change an earlier verdict."""

    def __init__(self, originals: Iterable[str]) -> None:
        self._originals = {tuple(words(text)) for text in originals}
        self._passed: set[tuple[str, ...]] = set()

    def fault(self, text: str, rule: Rule | None = None) -> str | None:
        wording = tuple(words(text))
        if not wording:
            return "empty"
        for reason, pattern in _FAULTS.items():
            if pattern.search(text):
                return reason
        if wording in self._originals:
            return "copy"
        if rule and contains(text, rule.term) != rule.keep:
            return "lost_term" if rule.keep else "no_swap"
        if wording in self._passed:
            return "duplicate"
        self._passed.add(wording)
        return None
