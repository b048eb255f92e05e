"""Choose the fields that hold a post's text, id and date."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from polarlens.readers.platforms import Platform, find_platform
from polarlens.readers.records import Damage, NoTextField, ReadOptions, plain_name

NO_FIELD = "none"
# In each list, a name of an earlier group wins; two of one group are ambiguous.
_KNOWN = {
    "text": [
        "text body selftext record.text content message comment tweet post full_text "
        "comment_text post_text tweet_text"
    ],
    "id": ["id", "uri id_str post_id tweet_id comment_id message_id"],
    "date": [
        "created_utc date_unixtime record.createdat created_at createdat publishedat published_at "
        "creation_time",
        "date timestamp datetime created",
        *("timestamp_utc", "timestamp_ms", "unix_timestamp", "time_us", "post_created"),
        *("created_time", "create_time", "date_utc"),
    ],
}


class Fields(NamedTuple):
    text: list[str]
    id: str | None
    date: str | None

    def __str__(self) -> str:
        return describe_fields([self])


class Layout(NamedTuple):
    """Where the records that have the same field names keep their post."""

    fields: Fields
    title: str | None  # the first of `fields.text`, if it was joined without being asked for
    whole: list[str]  # the first of these that is filled replaces the last of `fields.text`
    platform: Platform


class FieldChooser:
    """Chooses each record's fields by its own field names, since those vary within a JSON file."""

    def __init__(self, options: ReadOptions, join_titles: bool = True) -> None:
        self._options, self._join_titles = options, join_titles
        self.chosen: list[Fields] = []
        self.replaced: set[str] = set()  # fields that gave a full text
        self.layout = lru_cache(4096)(self._layout)

    def _layout(self, names: tuple[str, ...], platform_name: str) -> Layout | None:
        """Return the layout of a record with these fields, or None if it has no text field."""
        options, plain = self._options, {plain_name(name): name for name in reversed(names)}
        platform = find_platform(plain, platform_name)
        names += tuple(name for name in platform.derived if name not in names)
        plain |= {name: name for name in platform.derived}
        own = _present(platform.text, plain)[:1]
        title = plain.get(platform.title) if platform.title else None
        if options.text_fields:
            title = None
            given = [name for name in options.text_fields if plain_name(name) in plain]
            text = [named(name, names, "--text-field") for name in given]
        elif own or title:
            title = title if self._join_titles or not own or "selftext" in plain else None
            text = [title, *own] if title else own
        else:
            text = list(filter(None, [self._known("text", names)]))
        if not text:
            return None

        def optional(role: str, given: str | None, usual: Sequence[str]) -> str | None:
            if given is None:
                return next(iter(_present(usual, plain)), None) or self._known(role, names)
            is_there = given != NO_FIELD and plain_name(given) in plain
            return named(given, names, f"--{role}-field") if is_there else None

        fields = Fields(
            text,
            optional("id", options.id_field, platform.id),
            optional("date", options.date_field, platform.date),
        )
        if fields not in self.chosen:
            self.chosen.append(fields)
        whole = _present(platform.whole, plain) if text[-1:] == own else []
        if options.text_fields:  # of the record's own texts, the user has chosen one
            whole = [name for name in whole if plain_name(name) not in platform.text]
        self.replaced.update(whole)
        return Layout(fields, title, whole if whole != own else [], platform)

    def _known(self, role: str, names: Sequence[str]) -> str | None:
        for group in _KNOWN[role]:
            found = [name for name in names if plain_name(name) in group.split()]
            if len(found) == 1:
                return found[0]
            # The field that earlier records used wins over one that turns up beside it.
            for fields in self.chosen:
                used = fields.text[-1] if role == "text" else getattr(fields, role)
                if used in found:
                    return used
            if found:
                raise Damage(f"the {role} could be {' or '.join(found)}; give --{role}-field")
        return None


def choose_fields(columns: Sequence[str], options: ReadOptions) -> Fields:
    """Return the fields of a table with these columns."""
    if not (layout := FieldChooser(options).layout(tuple(columns), "")):
        raise no_text_field(columns, options)
    return layout.fields


def describe_fields(chosen: Sequence[Fields]) -> str:
    def either(names: Iterable[str | None]) -> str:
        return " or ".join(dict.fromkeys(filter(None, names)))

    text = either(" + ".join(fields.text) for fields in chosen)
    id_ = either(fields.id for fields in chosen) or "the post's number"
    date = either(fields.date for fields in chosen) or "nowhere"
    return f"text from {text}, id from {id_}, date from {date}"


@lru_cache(4096)
def names_the_text(names: tuple[str, ...], given: tuple[str, ...]) -> bool:
    """Return whether one of the names is that of a text field: a given one, or else a known one."""
    plain = set(map(plain_name, names))
    if given:
        return not plain.isdisjoint(map(plain_name, given))
    return not plain.isdisjoint(_KNOWN["text"][0].split()) or bool(find_platform(plain).text)


@lru_cache(4096)
def names_a_record(names: tuple[str, ...]) -> bool:
    """Return whether one of the names is that of an id or a date, which a mere page lacks."""
    known = " ".join(_KNOWN["id"] + _KNOWN["date"]).split()
    return any(plain_name(name) in known for name in names)


def named(name: str, columns: Sequence[str], option: str) -> str:
    """Return the column that the user means by `name`, ignoring letter case and spacing."""
    alike = [column for column in columns if plain_name(column) == plain_name(name)]
    if name not in alike and len(alike) != 1:
        raise Damage(f"{option}: there is no field {name!r}. {_listing(columns)}")
    return name if name in alike else alike[0]


def no_text_field(columns: Sequence[str], options: ReadOptions) -> NoTextField:
    if options.text_fields:
        fault = f"--text-field: there is no field {options.text_fields[0]!r}."
    else:
        fault = "no header or field name says which field is the text. Give --text-field."
    return NoTextField(f"{fault} {_listing(columns)}")


def _present(wanted: Sequence[str], plain: dict[str, str]) -> list[str]:
    return [plain[name] for name in wanted if name in plain]


def _listing(columns: Sequence[str]) -> str:
    return f"It has: {', '.join(column[:40] for column in columns[:40])}"
