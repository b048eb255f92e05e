"""Recognize a file's format, and read its records."""

import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from polarlens.readers import json_values, plain_text, sheets
from polarlens.readers.decoding import UTF8, Text
from polarlens.readers.delimited import Delimited
from polarlens.readers.records import Damage, ReadOptions, Record
from polarlens.readers.sources import Source, zstd

# SyntaxError comes from XML; ValueError and KeyError come from Parquet and xlsx.
_UNREADABLE = (
    *(EOFError, OSError, KeyError, SyntaxError, ValueError),
    *(zlib.error, lzma.LZMAError, zstd.ZstdError, zipfile.BadZipFile),
)
_OTHER_FORMATS = {
    rb"\xd0\xcf\x11\xe0": "an old or a locked Excel or Word file",
    rb"%PDF-\d": "a PDF file",
    rb"SQLite format 3\x00": "an SQLite database",
    rb"\{\\rtf": "an RTF document",
    rb"7z\xbc\xaf|Rar!\x1a|(?s:.{257})ustar[ \x00]": "a 7z, RAR or tar archive",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "an image",
    rb"ARROW1\x00": "an Arrow file",
}
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")
_JSON = re.compile(r'(\[\s*)*\{\s*["}]|\[\s*(\[\s*["\d\]]|"[^\n]*"\s*(,|\]\s*\Z)|\]\s*\Z)')
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")

Records = Callable[[], Iterator[Record]]


class RecordFile:
    """The records of a file in any format. Without `whole`, a row may omit its last cells."""

    def __init__(self, source: Source, options: ReadOptions, whole: bool = True) -> None:
        self.encoding = UTF8
        with _as_damage(lambda: "its start"):
            self._records = self._recognize(source, options, whole)

    def __iter__(self) -> Iterator[Record]:
        record = Record("its start", {})
        with _as_damage(lambda: record.place):
            for record in self._records():
                yield record

    def _recognize(self, source: Source, options: ReadOptions, whole: bool) -> Records:
        with source.open() as file:
            start = file.read(512)
        if start.startswith(b"PK\3\4"):
            sheets.refuse_huge_cells(source)
            return partial(sheets.workbook_records, source, options)
        if start.startswith(b"PAR1"):
            return partial(sheets.parquet_records, source, options)
        for magic, kind in _OTHER_FORMATS.items():
            if re.match(magic, start):
                raise Damage(f"it is {kind}, which is not read. {plain_text.ADVICE}")
        text = Text(source, options.encoding)
        self.encoding = text.encoding
        return _text_records(text, source.suffix, options, whole)


def _text_records(text: Text, suffix: str, options: ReadOptions, whole: bool) -> Records:
    opening = next(filter(None, map(str.lstrip, text.chunks())), "")
    if not opening:
        return lambda: iter(())
    plain_text.refuse_markup(opening)
    if suffix in _JSON_SUFFIXES or _JSON.match(opening) or json_values.SCRIPT.match(opening):
        by_line = json_values.has_a_value_to_a_line(opening, suffix)
        read = json_values.line_records if by_line else json_values.document_records
        return partial(read, text, options)
    table = Delimited(text, options, suffix, whole)
    if suffix in (".csv", ".tsv") or options.text_fields or table.starts_with_header:
        return table.records
    if len(_CONTROL.findall(opening)) > max(1, len(opening) / 100):
        raise Damage(f"it is binary, or its encoding is not {text.encoding}. {plain_text.ADVICE}")
    is_table = plain_text.is_table(opening)
    if not (is_table and table.has_header):
        plain_text.refuse_other_text(opening)
    return table.records if is_table else partial(plain_text.line_records, text)


@contextmanager
def _as_damage(place: Callable[[], str]) -> Iterator[None]:
    try:
        yield
    except _UNREADABLE as error:
        raise Damage(f"it is damaged or cut off after {place()}: {error}") from None
