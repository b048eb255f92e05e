"""POLAR (Naseem et al., 2026), as its organisers published it."""

from pathlib import Path

from polarlens.corpus.download import Publication

POLAR = Publication(
    url="https://raw.githubusercontent.com/Polar-SemEval/data-public/"
    "43789fdb3464199e7480752f2ce521c697ce722f",
    mirror_folder="polar",
    checksums=Path(__file__).with_name("polar.sha256"),
)


def languages() -> list[str]:
    return sorted({Path(name).stem for name in POLAR.files()})
