"""Ways to prepare training posts so that a model leans less on lexicon terms. None needs an LLM."""

from random import Random

import pandas as pd

from polarlens.corpus.labels import POLARIZATION, TYPES
from polarlens.corpus.lexicon import (
    common_words,
    has_content,
    holds_term,
    lexicon_terms,
    mask_terms,
)
from polarlens.corpus.settings import Lexicon, Mask

_STRENGTH = {"none": 0.0, "reweight_half": 0.5, "reweight": 1.0}


def apply_remedy(remedy: str, posts: pd.DataFrame, lexicon: Lexicon, mask: Mask) -> pd.DataFrame:
    """Mask or reweight the posts by a lexicon built from them alone, and add a `weight` column."""
    if remedy in _STRENGTH:
        weights = _independence_weights(posts, lexicon_terms(posts, lexicon)) ** _STRENGTH[remedy]
        return posts.assign(weight=weights.round(6))
    terms, random = _MASKED[remedy](posts, lexicon), Random(mask.seed)
    texts = [mask_terms(text, terms, mask.rate, random) for text in posts["text"]]
    return posts.assign(text=texts, weight=1.0)


def _independence_weights(posts: pd.DataFrame, terms: set[str]) -> pd.Series:
    """Weigh by P(label) / P(label | has a term), so that a term tells nothing of the label."""
    label, has_term = posts[POLARIZATION], holds_term(posts["text"], terms)

    def size(*groups: pd.Series) -> pd.Series:
        return label.groupby(list(groups)).transform("size")

    return size(label) * size(has_term) / (size(label, has_term) * len(posts))


def _filtered_terms(posts: pd.DataFrame, settings: Lexicon) -> set[str]:
    frequent = settings.model_copy(update={"min_count": 2 * settings.min_count})
    common = common_words(posts)
    return {term for term in lexicon_terms(posts, frequent) if has_content(term, common)}


def _terms_by_type(posts: pd.DataFrame, settings: Lexicon) -> set[str]:
    """Join the lexicons of all types. They find names of targets that a single lexicon can miss."""
    types = posts.filter(TYPES).columns if TYPES[0] in posts else [POLARIZATION]
    relabelled = (posts.assign(**{POLARIZATION: posts[label]}) for label in types)
    return {term for part in relabelled for term in _filtered_terms(part, settings)}


_MASKED = {"mask": lexicon_terms, "mask_filtered": _filtered_terms, "mask_by_type": _terms_by_type}
