"""Copy one corpus to data/raw: a language of POLAR or of the bundled sample, or the user's own."""

from pathlib import Path

from polarlens import params
from polarlens.corpus import polar
from polarlens.corpus.own import own_corpus
from polarlens.corpus.settings import OWN_CORPORA, Corpus
from polarlens.files import replacing, write_table


def main(language: str) -> None:
    folder = Path("data/raw", language)
    if language not in polar.languages():
        for part, posts in own_corpus(Path(OWN_CORPORA, f"{language}.csv")).items():
            write_table(posts, folder / f"{part}.csv")
        return
    sample = params.read("corpus", Corpus).source == "sample"
    for part in ("train", "dev", "test"):
        name = f"{part}/{language}.csv"
        content = Path("data/sample", name).read_bytes() if sample else polar.POLAR.get(name)
        with replacing(folder / f"{part}.csv") as file:
            file.write(content)
