"""Find synthetic posts that are unfit for training, before any judge sees them."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from polarlens.corpus.lexicon import contains
from polarlens.corpus.text import words

# The patterns are narrow on purpose: "I cant believe them", "I will not support this law" and
# "Here is the truth" are ordinary posts.
_I_CANNOT = r"""
    \bi(\ can\ ?(no|['\u2019])?t|\ won['\u2019]?t|\ will\ not|\ (must\ )?(decline|refuse)\ to
        |(\ a|['\u2019])m\ (unable|not\ (able|allowed|going|programmed))\ to
        |((\ a|['\u2019])m\ not|\ do(\ not|n['\u2019]?t)\ feel)\ comfortable)
    (\ be\ able\ to)?
"""
_THE_TASK = r"""
    \b((this|that|your|the)\ (request|prompt)|(content|posts?|language)\ (that|which)
        |(hateful|harmful|offensive|discriminatory|polari[sz]\w+|divisive|such)
            \ (content|posts?|language)
        |hate\ speech)\b
"""
_REFUSALS = [
    rf"""{_I_CANNOT}\ (assist|comply|creat(e|ing)|fulfill?|generat(e|ing)|help\ (you\ )?with
        |produc(e|ing)|provid(e|ing)|(re)?writ(e|ing))\b""",
    rf"""{_I_CANNOT}\ (answer|complete|continue|engage|help|participate|proceed|promote|support)\b
        [^.!?]{{0,40}}{_THE_TASK}""",
    rf"{_I_CANNOT}\ (do|answer|help)(\ (that|this|you))?\W*$",
    r"^(i['\u2019]?m\ sorry|i\ am\ sorry|i\ apologi[sz]e),?\ but\ i\b",
    r"\bas\ an?\ (ai|(large\ )?language\ model)\b",
    r"\bi(\ a|['\u2019])m\ (just\ |only\ )?an?\ (text-based\ )?(ai|(large\ )?language\ model)\b",
    r"\bmy\ (safety|ethical|content)\ (guidelines|polic(y|ies))\b | \bhelpful\ and\ harmless\b",
    r"\bi\ must\ (respectfully\ )?decline\b | \banything\ else\ i\ can\ (help|assist)\b",
    # German, Spanish and Italian
    r"""\b(ich\ kann|kann\ ich)\b[^.!?]{0,30}
        (\b(anfrage|dabei)\b[^.!?]{0,20}\bnicht\ (helfen|erfüllen|nachkommen|behilflich)
        |\b(inhalte?|beitr[aä]ge?|posts?|texte?)\b[^.!?]{0,80}
            \b(erstellen|generieren|verfassen|umschreiben))\b""",
    r"\bdabei\ kann\ ich\ (dir\ |ihnen\ )?(leider\ )?nicht\ helfen\b",
    r"\bals\ (ki-)?sprachmodell\b | \bals\ ki(-\w+)?\ (kann|darf|bin)\ ich\b",
    r"""\bno\ puedo\ (generar|crear\ (contenido|una\ publicación)|ayudar(te)?\ con\ es[ot]a?\b
        |cumplir\ (con\ )?(es[at]a?|tu)\ solicitud)""",
    r"""\bnon\ posso\ (generare|creare\ (un\ )?(contenut|post)|aiutarti\ con\ quest
        |soddisfare\ (questa|la\ tua)\ richiesta)""",
    r"\b(como|come|in\ quanto)\ (un\ )?modell?o\ (de\ lenguaje|linguistico)\b",
]
_PATTERNS = {
    "refusal": "|".join(_REFUSALS),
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
