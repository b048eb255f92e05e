"""Recognize a file's compression and format, and read its records."""

import gzip
import io
import sys
import zipfile
import zlib
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from polarlens.readers import json_posts, tables
from polarlens.readers.records import MAX_LINE_CHARACTERS, Damage, ReadOptions, Record

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# SyntaxError comes from XML; ValueError and KeyError come from Parquet and xlsx.
_UNREADABLE = (EOFError, OSError, KeyError, SyntaxError, ValueError, zlib.error, zipfile.BadZipFile)


def read_records(path: Path, options: ReadOptions) -> Iterator[Record]:
    place = "its start"
    with path.open("rb") as raw:
        try:
            for record in _records(_decompressed(raw), path, options):
                yield record
                place = record.place
        except UnicodeError:
            encoding = options.encoding.removesuffix("-sig")
            raise Damage(
                f"it is not {encoding} somewhere after {place}. Save it as UTF-8, or give "
                "--encoding, such as cp1252 or utf-16."
            ) from None
        except (*_UNREADABLE, zstd.ZstdError) as error:
            raise Damage(f"it is damaged or cut off after {place}: {error}") from None


def _decompressed(raw: io.BufferedReader) -> Any:
    if raw.peek(4).startswith(b"\x1f\x8b"):
        return gzip.open(raw)
    if raw.peek(4).startswith((b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18")):
        # Reddit's dumps have a window of 2 GiB, which a reader must allow.
        return zstd.open(raw, options={zstd.DecompressionParameter.window_log_max: 31})
    return raw


def _records(file: Any, path: Path, options: ReadOptions) -> Iterator[Record]:
    start = file.read(4096)
    file.seek(0)
    suffix = Path(path.name.lower().removesuffix(".gz").removesuffix(".zst")).suffix
    opening = start.removeprefix(b"\xef\xbb\xbf").lstrip()
    if start.startswith(b"PK\x03\x04"):
        return tables.sheet_records(file, options)
    if start.startswith(b"PAR1"):
        return tables.parquet_records(file)
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        raise Damage("it is an old or a locked Excel file; save it as xlsx or CSV")
    if suffix in (".csv", ".tsv"):
        return tables.delimited_records(_lines(file, options), options)
    if suffix in (".jsonl", ".ndjson") and not opening.startswith(b"["):
        return json_posts.line_records(_lines(file, options))
    if suffix == ".json" or b"".join(opening.split()).startswith((b'{"', b'[{"')):
        first = opening.splitlines()[0].strip() if opening else b""
        if first.startswith(b"{") and len(first) > 1 and b'"messages"' not in first:
            return json_posts.line_records(_lines(file, options))
        file.seek(start.index(opening))
        return json_posts.document_records(file)
    return _table_or_posts(_lines(file, options), options)


def _table_or_posts(lines: Iterator[str], options: ReadOptions) -> Iterator[Record]:
    """Read standard input or a .txt file: as a table if it has a header, else a post per line."""
    first = list(islice(lines, 1))
    header = tables.find_header(first, options)
    if options.text_fields or (header and header[1] in first[0] and ", " not in first[0]):
        yield from tables.delimited_records(chain(first, lines), options)
        return
    for number, line in enumerate(chain(first, lines), start=1):
        if line.strip():
            yield Record(f"line {number}", {"text": line.rstrip("\r\n")})


def _lines(file: IO[bytes], options: ReadOptions) -> Iterator[str]:
    text = io.TextIOWrapper(file, options.encoding, newline="")
    for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_CHARACTERS + 1), ""), 1):
        if len(line) > MAX_LINE_CHARACTERS:
            raise Damage(f"line {number} has more than {MAX_LINE_CHARACTERS:,} characters")
        yield line
