"""Open a file's bytes as often as needed: unpacked, and the same each time."""

import bz2
import gzip
import io
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePath
from typing import IO, Any

from polarlens.readers.records import Damage

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

BLOCK_BYTES = 2**18
MAX_LAYERS = 3

_COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")


# Reddit's dumps have a window of 2 GiB, which a reader must allow.
_LONG_WINDOW: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}
_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
    rb"\x28\xb5\x2f\xfd|\x50\x2a\x4d\x18": lambda file: zstd.open(file, options=_LONG_WINDOW),
}
# Zip files that are one document, by a member that each has.
_DOCUMENTS = {
    "word/document.xml": "a Word document",
    "ppt/presentation.xml": "a PowerPoint file",
    "xl/workbook.bin": "a binary Excel file",
    "mimetype": "an OpenDocument or EPUB file",
    "Index/Document.iwa": "a Numbers or Pages file",
}
_NO_DATA = re.compile(r"(?i)(^|/)(\.[^./]|__MACOSX/|readme|licen[cs]e|thumbs\.db|desktop\.ini)|/$")


class Source:
    """A file's content, inside any compression or zip file."""

    def __init__(self, open_packed: Callable[[], IO[bytes]], name: str) -> None:
        self._open_packed, self._name = open_packed, name

    @property
    def suffix(self) -> str:
        """Return the ending of the innermost file's name, such as `.csv`."""
        with self._unpacked() as (_, name):
            return inner_suffix(name)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with self._unpacked() as (file, _):
            yield file

    @contextmanager
    def _unpacked(self) -> Iterator[tuple[IO[bytes], str]]:
        with ExitStack() as stack:
            file, name = stack.enter_context(self._open_packed()), self._name
            for _ in range(MAX_LAYERS + 1):
                start = file.read(10)
                file.seek(0)
                if magic := next((m for m in _DECOMPRESSORS if re.match(m, start)), None):
                    file = stack.enter_context(_DECOMPRESSORS[magic](file))
                elif start.startswith((b"PK\3\4", b"PK\5\6")) and (member := _only_member(file)):
                    file, name = stack.enter_context(member), member.name
                else:
                    file.seek(0)
                    yield file, name
                    return
            raise Damage(f"it is packed more than {MAX_LAYERS} times over")


def inner_suffix(name: str) -> str:
    """Return a file name's ending without that of its compression, such as `.csv`."""
    suffixes = reversed(PurePath(name.lower()).suffixes)
    return next((suffix for suffix in suffixes if suffix not in _COMPRESSED_SUFFIXES), "")


def _only_member(file: IO[bytes]) -> IO[bytes] | None:
    """Open a zip file's one data file, or return None if the zip file is an xlsx workbook."""
    archive = zipfile.ZipFile(file)
    names = archive.namelist()
    if kinds := [kind for name, kind in _DOCUMENTS.items() if name in names]:
        raise Damage(f"it is {kinds[0]}; save the posts as xlsx or CSV")
    if "[Content_Types].xml" in names:
        return None
    if not (names := [name for name in names if not _NO_DATA.search(name)]):
        raise Damage("it is a zip file without a data file")
    if len(names) > 1:
        listing = ", ".join(names[:10]) + ", ..." * (len(names) > 10)
        raise Damage(f"it is a zip of {len(names):,} files ({listing}); unpack it and give one")
    try:
        return archive.open(names[0])
    except RuntimeError as error:  # a password, or an unknown compression
        raise Damage(f"{names[0]} cannot be unpacked: {error}") from None


class Snapshot:
    """A file as it was at first. Reading it raises `Damage` rather than give any other bytes."""

    def __init__(self, path: Path) -> None:
        self._path, self.size = path, path.stat().st_size
        self._stamp = self._current_stamp()
        # A copy can keep a file's size and time, so each block is also compared with its past.
        self._checksums: dict[int, int] = {}

    def open(self) -> IO[bytes]:
        self.verify()
        return io.BufferedReader(_VerifiedFile(self._path.open("rb"), self), BLOCK_BYTES)

    def verify(self, number: int = -1, block: bytes = b"") -> None:
        """Raise if the file, or the block with that number, is no longer what it was."""
        checksum = zlib.crc32(block)
        same = self._checksums.setdefault(number, checksum) == checksum
        if not same or self._current_stamp() != self._stamp:
            raise Damage("it changed while it was being read; run again once it is complete")

    def _current_stamp(self) -> tuple[int, ...] | None:
        try:
            status = self._path.stat()
        except OSError:
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns


class _VerifiedFile(io.RawIOBase):
    def __init__(self, file: IO[bytes], snapshot: Snapshot) -> None:
        self._file, self._snapshot, self._position = file, snapshot, 0

    def readinto(self, buffer: Any) -> int:
        number, offset = divmod(self._position, BLOCK_BYTES)
        self._file.seek(number * BLOCK_BYTES)
        self._snapshot.verify(number, block := self._file.read(BLOCK_BYTES))
        part = block[offset : offset + len(buffer)]
        buffer[: len(part)] = part
        self._position += len(part)
        return len(part)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if (position := (0, self._position, self._snapshot.size)[whence] + offset) < 0:
            raise OSError("it is too short")
        self._position = position
        return position

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def close(self) -> None:
        self._file.close()
        super().close()
