"""Get published files, such as POLAR's, from a pinned address or a mirror, checked by SHA-256."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

import requests

from polarlens import paths
from polarlens.errors import PolarlensError

MIRROR_VARIABLE = "POLARLENS_MIRROR"
TIMEOUT_SECONDS = (3, 8)  # to connect, and between bytes
_WAYS_OUT = (
    f"Set {MIRROR_VARIABLE} to a folder with a copy of the data (see docs/data.md), "
    "or run `make demo`, which needs no data."
)


@dataclass(frozen=True)
class Publication:
    url: str
    mirror_folder: str
    checksums: Path  # as sha256sum writes them

    def files(self) -> dict[str, str]:
        lines = self.checksums.read_text(encoding="utf-8").splitlines()
        return {name: checksum for checksum, name in map(str.split, lines)}

    def get(self, name: str) -> bytes:
        if mirror := os.environ.get(MIRROR_VARIABLE):
            origin = str(paths.checkout() / Path(mirror).expanduser() / self.mirror_folder / name)
            content = _read(origin)
        else:
            origin = f"{self.url}/{name}"
            content = _download(origin)
        if hashlib.sha256(content).hexdigest() != self.files()[name]:
            raise PolarlensError(
                f"{origin} is cut off or altered: its SHA-256 is not the published one. {_WAYS_OUT}"
            )
        return content


def _read(path: str) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise PolarlensError(f"cannot read {path}: {error.strerror}. {_WAYS_OUT}") from error


def _download(url: str) -> bytes:
    try:
        response = requests.get(url, timeout=TIMEOUT_SECONDS)
        response.raise_for_status()
    except requests.RequestException as error:
        raise PolarlensError(f"cannot download {url}. {_WAYS_OUT}\n{error}") from error
    return response.content


# POLAR (Naseem et al., 2026), as its organisers published it.
POLAR = Publication(
    url="https://raw.githubusercontent.com/Polar-SemEval/data-public/"
    "43789fdb3464199e7480752f2ce521c697ce722f",
    mirror_folder="polar",
    checksums=Path(__file__).with_name("polar.sha256"),
)
PARTS = ("train", "dev", "test")
