"""The record that every format is read into, with the options, limits and errors of reading."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from polarlens.errors import PolarlensError

MAX_POST_CHARACTERS = 1_000_000
MAX_LINE_CHARACTERS = 50_000_000
MAX_NESTING = 100  # within a post; its replies start again from 0
MAX_THREAD_NESTING = 900
MAX_BLANK_LINES = 5_000_000
MAX_FIELDS = 2000


class Record(NamedTuple):
    place: str  # such as "line 12"
    cells: dict[str, str]
    platform: str = ""  # if the page around the record gave it away
    skipped: str = ""  # why it is no post, such as "service messages"


@dataclass(frozen=True)
class ReadOptions:
    """What the user says about a file. Whatever is left unset is inferred from the file."""

    text_fields: tuple[str, ...] = ()
    id_field: str | None = None
    date_field: str | None = None
    day_first: bool | None = None
    encoding: str | None = None
    sheet: str | None = None


class Damage(Exception):
    """A fault at a place in a file. `named_faults` adds the file's name."""


class NoTextField(Damage):
    """No field of the file is known to hold the text."""


@contextmanager
def named_faults(name: str) -> Iterator[None]:
    """Turn `Damage` into a `PolarlensError` that starts with the file's name."""
    try:
        yield
    except Damage as damage:
        raise PolarlensError(f"{name}: {damage}") from None


def plain_name(name: str) -> str:
    return "_".join(name.lower().split())
