"""Define LLM requests and replies, and render prompt files into messages."""

import re
from dataclasses import dataclass
from pathlib import Path
from string import Template
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field, PositiveInt

from polarlens.params import Settings

_HEADING = re.compile(r"^\[(system|user|assistant)\]\n", re.MULTILINE)


class Sampling(Settings):
    temperature: Annotated[float, Field(ge=0, le=2)]
    top_p: Annotated[float, Field(gt=0, le=1)]
    max_new_tokens: PositiveInt


class Message(NamedTuple):
    role: str
    content: str


@dataclass(frozen=True)
class Writing:
    """A request for one line of text."""

    messages: tuple[Message, ...]
    sampling: Sampling
    seed: int


class Rating(Writing):
    """A request for the line `{"score": 0.55}`, with a score from 0 to 1."""


@dataclass(frozen=True)
class Question:
    """A request for the log-odds that the reply starts with Yes rather than No."""

    messages: tuple[Message, ...]


@dataclass(frozen=True)
class Reply:
    text: str = ""
    cut_off: bool = False
    log_odds: float | None = None
    # Only a server sets the fields below.
    withheld: Literal["refusal", "blocked", "malformed", "rejected"] | None = None
    model: str | None = None
    prompt_tokens: int = 0
    completion_tokens: int = 0

    @property
    def fault(self) -> str | None:
        return "cut_off" if self.cut_off else self.withheld

    def stored(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value != getattr(Reply, name)}


Request = Writing | Question


def render(prompt: Path | str, /, **fields: str) -> tuple[Message, ...]:
    """Fill the `$fields` of a prompt, given as a file or as text.

    Turns are headed `[system]`, `[user]` or `[assistant]`. Text before any heading is the user's.
    """
    text = prompt.read_text(encoding="utf-8") if isinstance(prompt, Path) else prompt
    # Turns are split before fields are filled, so nothing in a post is read as markup.
    pieces = ["user", *_HEADING.split(text)]
    return tuple(
        Message(role, Template(body.strip()).substitute(fields))
        for role, body in zip(pieces[::2], pieces[1::2], strict=True)
        if body.strip()
    )
