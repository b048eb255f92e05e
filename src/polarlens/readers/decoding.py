"""Turn a file's bytes into text: find the encoding, and refuse what is too blank or too long."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from typing import IO

from polarlens.readers.records import MAX_BLANK_LINES, MAX_LINE_CHARACTERS, Damage
from polarlens.readers.sources import Source

UTF8 = "utf-8"
CHUNK = 2**20
SAMPLE_BYTES = 2**16
ADVICE = "Save it as UTF-8, or give --encoding, such as cp1252, cp1251 or shift_jis."
# What empty lines and rows are made of, in UTF-8 and UTF-16.
_BLANK = b' \t\n\r\v\f\0,;|"\xc2\xa0'
_NOT_UTF8 = re.compile("(?:[\udc80-\udcff][^\udc80-\udcff]{0,20})+")
_WIDE = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]


class Text:
    """A source that holds text. Opening it goes through the bytes once, which is quick."""

    def __init__(self, source: Source, encoding: str | None) -> None:
        self._source = source
        with source.open() as file:
            chunks = _within_limits(iter(partial(file.read, CHUNK), b""))
            self.encoding = codecs.lookup(encoding or _detect(chunks)).name.removesuffix("-sig")
            for _ in chunks:
                pass

    def lines(self) -> Iterator[str]:
        with self._open() as text:
            read = partial(text.readline, MAX_LINE_CHARACTERS + 1)
            first = read().removeprefix("\ufeff")
            for number, line in enumerate(chain([first], iter(read, "")), start=1):
                if len(line) > MAX_LINE_CHARACTERS:
                    raise Damage(f"line {number} has more than {MAX_LINE_CHARACTERS:,} characters")
                yield line

    def chunks(self) -> Iterator[str]:
        with self._open() as text:
            yield text.read(CHUNK).removeprefix("\ufeff")
            yield from iter(partial(text.read, CHUNK), "")

    @contextmanager
    def _open(self) -> Iterator[IO[str]]:
        with self._source.open() as file, io.TextIOWrapper(file, self.encoding, newline="") as text:
            try:
                yield text
            except UnicodeError as error:
                cause = getattr(error, "reason", error)
                raise Damage(f"it is damaged or not {self.encoding} ({cause}). {ADVICE}") from None


def _within_limits(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Pass the chunks on, but refuse a file that is nearly all blank, or has an endless string."""
    size = filled = lines = unbroken = 0
    for chunk in chunks:
        size += len(chunk)
        filled += len(chunk.translate(None, _BLANK))
        lines += chunk.count(b"\n" if b"\n" in chunk else b"\r")
        if lines - filled > MAX_BLANK_LINES:
            raise Damage(f"it has more than {MAX_BLANK_LINES:,} blank lines")
        if size > 4 * MAX_LINE_CHARACTERS + 100 * filled:
            raise Damage(f"its first {size:,} bytes are nearly all blank")
        is_broken = b"\n" in chunk or b"\r" in chunk or chunk.count(b'"') > chunk.count(b'\\"') + 1
        unbroken = 0 if is_broken else unbroken + len(chunk)
        if unbroken > 4 * MAX_LINE_CHARACTERS:
            raise Damage(f"a line or a string has more than {MAX_LINE_CHARACTERS:,} characters")
        yield chunk


def _detect(chunks: Iterator[bytes]) -> str:
    first = next(chunks, b"")
    # In UTF-16, every other byte of English is zero, and that would pass for UTF-8.
    start = first[:SAMPLE_BYTES]
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or _is_wide(start):
        return _guess(_whole_characters(start), _WIDE)
    foreign = _passages_not_in_utf8(chain([first], chunks))
    return (
        _guess(foreign, ["cp1252"]) if foreign and not first.startswith(codecs.BOM_UTF8) else UTF8
    )


def _is_wide(start: bytes) -> bool:
    fewer, more = sorted([start[::2].count(0), start[1::2].count(0)])
    return more > max(3, len(start) / 50, 4 * fewer)


def _whole_characters(sample: bytes) -> bytes:
    """Cut a sample of UTF-16 or UTF-32 where it splits no emoji."""
    while len(sample) > SAMPLE_BYTES / 2 and any(0xD8 <= byte <= 0xDB for byte in sample[-2:]):
        sample = sample[:-4]
    return sample


def _guess(sample: bytes, candidates: list[str]) -> str:
    from charset_normalizer import from_bytes

    # Among all code pages, a few accents fit many as well as the one that Excel wrote.
    best = from_bytes(sample, threshold=0.85, cp_isolation=candidates).best()
    if best is None:
        raise Damage(f"it is binary, or in none of UTF-8, UTF-16 and Windows-1252. {ADVICE}")
    return best.encoding


def _passages_not_in_utf8(chunks: Iterable[bytes]) -> bytes:
    """Return a sample of the text that is not UTF-8. Raise if it is UTF-8 with some damage."""
    decoder = codecs.getincrementaldecoder(UTF8)("surrogateescape")
    sample, good, bad, lines, first_bad = b"", 0, 0, 1, 0
    for chunk in chain(chunks, [b""]):
        text = decoder.decode(chunk, final=not chunk)
        if not text.isascii():
            # Each byte that is not UTF-8 has become a surrogate, which cannot be encoded.
            valid = text.encode(errors="ignore").decode()
            good += len(valid) - len(valid.encode("ascii", "ignore"))
            bad += len(text) - len(valid)
            if len(valid) < len(text) and len(sample) < SAMPLE_BYTES:
                # Ids and links would drown out the few words that tell the encoding.
                for found in islice(_NOT_UTF8.finditer(text), 1000):
                    first_bad = first_bad or lines + text.count("\n", 0, found.start())
                    passage = text[max(0, found.start() - 20) : found.end()]
                    sample += passage.encode(errors="surrogateescape") + b"\n"
        lines += chunk.count(b"\n")
    # Other encodings seldom form a UTF-8 character by chance; one lost byte spoils up to four.
    if bad and good * 4 >= bad:
        raise Damage(f"line {first_bad} is damaged or cut off, or it is not all UTF-8. {ADVICE}")
    return sample
