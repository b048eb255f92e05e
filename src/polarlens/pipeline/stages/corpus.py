"""The stages that fetch and prepare the real posts."""

from random import Random

import pandas as pd

from polarlens import params, paths
from polarlens.corpus.download import PARTS, POLAR
from polarlens.corpus.labelled import own_corpus
from polarlens.corpus.labels import SUBTASKS
from polarlens.corpus.languages import POLAR_NAMES
from polarlens.corpus.lexicon import build_lexicon, mask_terms
from polarlens.corpus.outside import outside_posts
from polarlens.corpus.settings import Corpus, Lexicon, Mask, Split
from polarlens.corpus.split import normalized, read_parts, split_posts
from polarlens.errors import PolarlensError
from polarlens.evaluation.shortcut import probe_sentences
from polarlens.files import read_table, replacing, write_table


def fetch(language: str) -> None:
    """Copy one corpus: a language of POLAR or of the bundled sample, or the user's own."""
    if language not in POLAR_NAMES:
        for part, posts in own_corpus(paths.own_corpus(language)).items():
            write_table(posts, paths.raw(language, part))
        return
    sample = params.read("corpus", Corpus).source == "sample"
    for part in PARTS:
        name = f"{part}/{language}.csv"
        content = (paths.SAMPLE / name).read_bytes() if sample else POLAR.get(name)
        with replacing(paths.raw(language, part)) as file:
            file.write(content)


def split(language: str) -> None:
    """Normalize a corpus, split its train file, and store the official labels apart."""
    train, dev, test = (normalized(read_table(paths.raw(language, part))) for part in PARTS)
    parts = split_posts(train, params.read("split", Split))
    official = pd.concat([dev.assign(part="dev"), test.assign(part="test")])
    parts |= {"official_texts": official[["id", "text"]], "probes": probe_sentences(language)}
    write_table(official.drop(columns="text"), paths.gold(language))
    for part, posts in parts.items():
        write_table(posts, paths.split(language, part))


def outside(language: str) -> None:
    """Fetch and clean a language's other corpora, and store their test labels apart."""
    polar = pd.concat(normalized(read_table(paths.raw(language, part))) for part in PARTS)
    published = params.read("corpus", Corpus).source == "polar"
    parts, test = outside_posts(language, polar["text"], published)
    write_table(test.drop(columns="text"), paths.outside_gold(language))
    for part, posts in (parts._asdict() | {"test_texts": test[["id", "text"]]}).items():
        write_table(posts, paths.outside(language, part))


def lexicon(language: str) -> None:
    """Build the study's lexicon from the training part."""
    terms = build_lexicon(read_parts(language, "train"), params.read("lexicon", Lexicon))
    if terms.empty:
        raise PolarlensError("no term qualifies; lower lexicon.threshold or lexicon.min_count")
    write_table(terms, paths.LEXICON)


def plain(language: str) -> None:
    """Write the training part as it is, for the study's plain models."""
    _write_for_every_subtask(read_parts(language, "train"), "plain")


def mask(language: str) -> None:
    """Write the training part with its lexicon terms masked."""
    settings, posts = params.read("mask", Mask), read_parts(language, "train")
    terms, random = set(read_table(paths.LEXICON)["term"]), Random(settings.seed)
    posts["text"] = [mask_terms(text, terms, settings.rate, random) for text in posts["text"]]
    _write_for_every_subtask(posts, "masked")


def _write_for_every_subtask(posts: pd.DataFrame, method: str) -> None:
    # DVC can find a model's posts only by the model's name.
    for subtask in SUBTASKS:
        write_table(posts, paths.training_posts(f"{method}-{subtask}"))
