"""Copy one language's official files, or the bundled sample's, to data/raw."""

from pathlib import Path

from polarlens import params
from polarlens.corpus.polar import POLAR
from polarlens.corpus.settings import Corpus


def main(language: str) -> None:
    source = params.read("corpus", Corpus).source
    folder = Path("data/raw", language)
    folder.mkdir(parents=True, exist_ok=True)
    for part in ("train", "dev", "test"):
        name = f"{part}/{language}.csv"
        content = POLAR.get(name) if source == "polar" else Path("data/sample", name).read_bytes()
        (folder / f"{part}.csv").write_bytes(content)
