"""The form in which a detector reads a post, in training and ever after."""

from dataclasses import dataclass

import regex

from polarlens.corpus.normalize import LINK, MENTION

_STAND_INS = regex.compile(f"{LINK}|{MENTION}")


@dataclass(frozen=True)
class Reading:
    lowercase: bool
    # Links and mentions tell where a corpus came from, not what a post says.
    bare: bool = True

    def __call__(self, post: str) -> str:
        """`post` is normalized."""
        if self.bare:
            # An empty text would read back from a table as missing.
            post = " ".join(_STAND_INS.sub(" ", post).split()) or "."
        return post.lower() if self.lowercase else post
