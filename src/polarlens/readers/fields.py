"""Choose the fields that hold a post's text, id and date."""

from collections.abc import Sequence
from typing import NamedTuple

from polarlens.readers.records import Damage, ReadOptions, plain_name

NO_FIELD = "none"
# In each list, a name of an earlier group wins; two of one group are ambiguous.
_TEXT = [
    "text body selftext record.text content message comment tweet post full_text "
    "comment_text post_text tweet_text"
]
_ID = ["id", "uri id_str post_id tweet_id comment_id message_id"]
_DATE = [
    "created_utc date_unixtime record.createdat created_at createdat publishedat published_at "
    "creation_time",
    "date timestamp datetime created",
]


class Fields(NamedTuple):
    text: list[str]
    id: str | None
    date: str | None

    def __str__(self) -> str:
        id_, date = self.id or "the post's number", self.date or "nowhere"
        return f"text from {' + '.join(self.text)}, id from {id_}, date from {date}"


def names_the_text(cells: Sequence[str], options: ReadOptions) -> bool:
    """Return whether one of the cells names the text field, as a header's does."""
    wanted = set(map(plain_name, options.text_fields)) or set(_TEXT[0].split())
    return not wanted.isdisjoint(map(plain_name, cells))


def choose_fields(columns: Sequence[str], options: ReadOptions) -> Fields:
    text = [named(name, columns, "--text-field") for name in options.text_fields]
    if not text:
        if not (found := _known(_TEXT, columns, "text")):
            raise Damage(f"which field is the text? Give --text-field. {_listing(columns)}")
        # A Reddit submission's text is its title and its body.
        text = ["title", found] if found == "selftext" and "title" in columns else [found]

    def optional(given: str | None, groups: list[str], role: str) -> str | None:
        if given is None:
            return _known(groups, columns, role)
        return None if given == NO_FIELD else named(given, columns, f"--{role}-field")

    id_, date = optional(options.id_field, _ID, "id"), optional(options.date_field, _DATE, "date")
    return Fields(text, id_, date)


def named(name: str, columns: Sequence[str], option: str) -> str:
    """Return the column that the user means by `name`, ignoring letter case and spacing."""
    alike = [column for column in columns if plain_name(column) == plain_name(name)]
    if name not in alike and len(alike) != 1:
        raise Damage(f"{option}: there is no field {name!r}. {_listing(columns)}")
    return name if name in alike else alike[0]


def _known(groups: list[str], columns: Sequence[str], role: str) -> str | None:
    for group in groups:
        found = [column for column in columns if plain_name(column) in group.split()]
        if len(found) > 1:
            raise Damage(f"the {role} could be {' or '.join(found)}; give --{role}-field")
        if found:
            return found[0]
    return None


def _listing(columns: Sequence[str]) -> str:
    return f"It has: {', '.join(column[:40] for column in columns[:40])}"
