"""Prompts are text files: turns headed `[system]`, `[user]` or `[assistant]`, with `$fields`."""

import re
from pathlib import Path
from string import Template

from polarlens.llm.request import Message

_HEADING = re.compile(r"^\[(system|user|assistant)\]\n", re.MULTILINE)


def render(path: Path, **fields: str) -> tuple[Message, ...]:
    # Turns are cut before fields are filled, so nothing in a post is read as markup.
    _, *pieces = _HEADING.split(path.read_text(encoding="utf-8"))
    return tuple(
        Message(role, Template(body.strip()).substitute(fields))
        for role, body in zip(pieces[::2], pieces[1::2], strict=True)
    )
