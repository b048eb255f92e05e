"""Read text with a post to a line, and tell it from the other things that a text file can hold."""

import csv
import re
from collections.abc import Iterator

from polarlens.readers.decoding import Text
from polarlens.readers.delimited import DELIMITERS
from polarlens.readers.records import Damage, Record

ADVICE = "Export the posts as CSV, xlsx or JSON."
LINES_JUDGED = 50
TITLE_LINES = 5

_MARKUP = re.compile(
    r"(?i)<[?!][a-z-]|<(html|head|body|table)[\s>]"
    # An element that opens with another and is closed; posts hold only inline elements.
    r"|<(?!(p|a|b|i|u|em|strong|span|br)\b)[a-z][\w:-]*(\s[^<>]*)?>\s*<(?s:.*?)(</|/>)"
)
_DATE = r"\d{1,4}[./-] ?\w{1,3}[./-] ?\d{1,4}\.?"
_TIME = r"\d\d?[:.]\d\d([:.]\d\d)?(\s?[ap]\.?\s?m\.?)?"
_STAMP = rf"({_DATE},?\s(\w+\s?)?{_TIME}|{_TIME},?\s{_DATE})"
_CHAT_LOG = "a chat log, such as WhatsApp's"
# What a text is, if its first line has this form.
_FIRST_LINES = {
    _CHAT_LOG: rf"{_STAMP}\s[-\u2013]\s|\[{_STAMP}\]|.{{1,60}}, \[{_STAMP}\]",
    "HTML": r"(.*\n){1,3}<(!doctype|html)[\s>]",
    "a table that is lined up with spaces": r"\w+( \w+)*( {2,}\w+)+\n.*\S {2,}\S",
    "a subtitle file": r"WEBVTT|\d+\s+\d\d:\d\d:\d\d,\d+ -->",
    "e-mail": r"From \S+ +\w{3} \w{3} |(Return-Path|Delivered-To|MIME-Version|From): .*\n[\w-]+: ",
    "SQL": r"(CREATE TABLE|INSERT INTO) \S+ ?(\(|VALUES)|-- \w+ (database )?dump|PRAGMA \w+=",
    "Python's print of some records": r"\[?\{\s*'\w+':",
    "a calendar or an address book": r"BEGIN:V(CARD|CALENDAR)",
    "a Git LFS pointer, without the data": r"version https://git-lfs",
}
# What a text is, if a good share of its lines have this form.
_MANY_LINES = {
    _CHAT_LOG: (
        rf"[\[(]({_STAMP}|{_TIME})[\])]|{_STAMP}\s+([-\u2013]\s|<|[^:,;\t]{{1,40}}:\s)"
        rf"|{_TIME}\s+(<[^<>]+>\s|From\s.+:|[^\s:]+:\s|\t)|.{{1,40}}\s\u2014\s.*\s{_TIME}$"
    ),
    "JSON with other lines in it": r'.{0,40}\{\s*"\w+"\s*:|"\w+"\s*:\s.*,$',
}
_SPEAKER = re.compile(r"(?:- )?(\w[\w .]{0,24}):\s|<(\w+)>\s(?!<)")
_NAME = re.compile(r"[^\W\d][\w.#/()-]*( [\w.#/()-]+){0,3}|")
_NUMBER = re.compile(r"[\d./: TZ+-]*\d[\d./: TZ+-]*")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3} )")


def line_records(text: Text) -> Iterator[Record]:
    for number, line in enumerate(text.lines(), start=1):
        if line.strip():
            yield Record(f"line {number}", {"text": line.rstrip("\r\n")})


def refuse_markup(opening: str) -> None:
    if _MARKUP.match(opening):
        raise Damage(f"it is HTML or XML, which is not read. {ADVICE}")


def refuse_other_text(opening: str) -> None:
    """Raise if the text starts like a chat log or another format whose lines are not posts."""
    lines = [line[:200] for line in _first_lines(opening)]
    kinds = [k for k, form in _FIRST_LINES.items() if re.match(form, "\n".join(lines), re.I)]
    for kind, form in _MANY_LINES.items():
        if sum(bool(re.match(form, line, re.I)) for line in lines) >= max(2, len(lines) / 4):
            kinds.append(kind)
    speakers = [found[0] for line in lines if (found := _SPEAKER.match(line))]
    if len(speakers) > 0.8 * len(lines) and 1 < len(set(speakers)) <= len(speakers) / 2:
        kinds.append("a chat log or a list of named values")
    if kinds:
        raise Damage(
            f"it looks like {kinds[0]}, which is not read. {ADVICE} If each line is a post, put a "
            "line with the word text above them."
        )


def is_table(opening: str) -> bool:
    """Return whether the lines fall into columns, below any title. Commas in prose do not."""
    lines = [_THOUSANDS.sub("", line[:10_000]) for line in _first_lines(opening)]
    for delimiter in DELIMITERS:
        rows = list(csv.reader(lines, delimiter=delimiter))
        # A stray quote hides the delimiters after it.
        for cut in (rows, [line.split(delimiter) for line in lines]):
            for title in range(min(TITLE_LINES, len(cut) - 1)):
                is_title = all(sum(map(bool, row)) < len(cut[title]) for row in cut[:title])
                if is_title and _has_columns(cut[title], cut[title + 1 :], delimiter):
                    return True
    return False


def _has_columns(first: list[str], rows: list[list[str]], delimiter: str) -> bool:
    wide = [row for row in rows if len(row) >= len(first)]
    if len(first) < 2 or len(wide) < 0.8 * len(rows):
        return False
    named = all(_NAME.fullmatch(cell.strip()) for cell in first)
    even = sum(len(row) == len(first) for row in rows) >= 0.8 * len(rows)
    numbered = any(
        all(_NUMBER.fullmatch(row[at].strip()) for row in wide) for at in range(len(first))
    )
    if _is_tight(first):
        return named or numbered or (even and (delimiter == "\t" or all(map(_is_tight, wide))))
    return named and (numbered or (even and delimiter in "|\t"))


def _is_tight(row: list[str]) -> bool:
    """Return whether no delimiter is followed by a space or ends the line, as in prose."""
    return any(row[1:]) and not any(cell.startswith(" ") for cell in row[1:])


def _first_lines(opening: str) -> list[str]:
    lines = (line.strip(" \u200e\u200f") for line in re.split(r"[\r\n]+", opening, maxsplit=1000))
    return [line for line in lines if line.strip()][:LINES_JUDGED]
